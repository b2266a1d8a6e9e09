//! Reading an operator's settings. `docs/settings.md` lists them.

use std::cell::OnceCell;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use url::Url;
use wasm_bindgen::JsValue;

use super::platform::js::{property, to_text};
use crate::browser::BrowserLimits;
use crate::gate::AccountLimits;
use crate::operation::Failure;

const DAY_MS: u64 = 24 * 3_600_000;

/// A bad value reads as none and is noted, so that the service can refuse new work and still finish the old.
pub struct Settings<'a> {
    env: &'a JsValue,
    problem: OnceCell<Failure>,
}

impl<'a> Settings<'a> {
    pub fn new(env: &'a JsValue) -> Self {
        Self { env, problem: OnceCell::new() }
    }

    /// The first thing that was wrong.
    pub fn problem(&self) -> Option<Failure> {
        self.problem.get().cloned()
    }

    pub fn complain<T>(&self, message: String) -> Option<T> {
        self.problem.get_or_init(|| Failure::unconfigured(message));
        None
    }

    pub fn binding(&self, name: &str) -> Option<JsValue> {
        property(self.env, name).filter(JsValue::is_object)
    }

    /// Exactly as given.
    pub fn raw(&self, name: &str) -> Option<String> {
        let value = property(self.env, name)?;
        if value.is_object() {
            return self.complain(format!("{name} must be a string."));
        }
        Some(to_text(&value)).filter(|text| !text.trim().is_empty())
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.raw(name).map(|text| text.trim().into())
    }

    pub fn required<T>(&self, name: &str, read: impl Fn(&Self, &str) -> Option<T>) -> Option<T> {
        read(self, name).or_else(|| self.complain(format!("{name} is not set.")))
    }

    pub fn parsed<T: FromStr<Err: Display>>(&self, name: &str) -> Option<T> {
        self.text(name)?.parse().map_or_else(|problem| self.complain(format!("{name} is not valid: {problem}")), Some)
    }

    /// Its value is never quoted, since it may hold a key.
    pub fn url(&self, name: &str) -> Option<Url> {
        let url = Url::parse(&self.text(name)?).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.or_else(|| self.complain(format!("{name} must be a URL that starts with https:// or http://.")))
    }

    pub fn choice(&self, name: &str, choices: &[&'static str]) -> Option<&'static str> {
        let given = self.text(name)?;
        let chosen = choices.iter().copied().find(|choice| choice.eq_ignore_ascii_case(&given));
        chosen.or_else(|| self.complain(format!("{name} is {given:?}. Give one of: {}.", choices.join(", "))))
    }

    pub fn flag(&self, name: &str) -> bool {
        const WORDS: [&str; 8] = ["true", "on", "yes", "1", "false", "off", "no", "0"];
        self.choice(name, &WORDS).is_some_and(|word| WORDS[..4].contains(&word))
    }

    fn number<T: FromStr + PartialOrd + Display>(&self, name: &str, range: RangeInclusive<T>) -> Option<T> {
        let given = self.text(name)?;
        given.parse().ok().filter(|number| range.contains(number)).or_else(|| {
            self.complain(format!("{name} is {given:?}. Give a number from {} to {}.", range.start(), range.end()))
        })
    }

    /// `on_account` if the browsers come from a Cloudflare account, whose paid plan's limits then apply.
    pub fn limits(&self, on_account: bool) -> BrowserLimits {
        let default = BrowserLimits::default();
        let duration = |name, default| self.number(name, 100..=DAY_MS).unwrap_or(default);
        let days = |name, default| self.number(name, 100..=30 * DAY_MS).unwrap_or(default);
        let launches = self.number("OYSTER_LAUNCHES_PER_SECOND", 0.001..=1_000.0).or(on_account.then_some(3.0_f64));
        let browsers = self.number("OYSTER_MAX_BROWSERS", 1..=10_000).or(on_account.then_some(200));
        BrowserLimits {
            max_concurrent_per_team: self
                .number("OYSTER_MAX_CONCURRENT", 0..=10_000)
                .unwrap_or(default.max_concurrent_per_team),
            max_lifetime_ms: duration("OYSTER_MAX_LIFETIME_MS", default.max_lifetime_ms),
            idle_timeout_ms: duration("OYSTER_IDLE_TIMEOUT_MS", default.idle_timeout_ms),
            navigation_timeout_ms: duration("OYSTER_NAVIGATION_TIMEOUT_MS", default.navigation_timeout_ms),
            close_confirm_ms: self.number("OYSTER_CLOSE_CONFIRM_MS", 0..=60_000).unwrap_or(default.close_confirm_ms),
            quick_read_timeout_ms: duration("OYSTER_QUICK_READ_TIMEOUT_MS", default.quick_read_timeout_ms),
            calls_per_second: self.number("OYSTER_CALLS_PER_SECOND", 1..=1_000_000).unwrap_or(default.calls_per_second),
            max_resting_per_team: self.number("OYSTER_MAX_RESTING", 0..=20_000).unwrap_or(default.max_resting_per_team),
            reservation_ms: days("OYSTER_RESERVATION_MS", default.reservation_ms),
            suspension_ms: days("OYSTER_SUSPENSION_MS", default.suspension_ms),
            account: (launches.is_some() || browsers.is_some()).then(|| AccountLimits {
                launch_interval_ms: launches.map_or(0, |launches| (1_000.0 / launches).ceil() as u64),
                max_browsers: browsers.unwrap_or(u32::MAX),
            }),
        }
    }
}
