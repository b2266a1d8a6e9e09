//! From a Worker's settings and bindings to a host.

use std::cell::RefCell;
use std::rc::Rc;

use async_trait::async_trait;
use js_sys::Object;
use url::Url;
use wasm_bindgen::JsValue;

use super::platform::{self, BindingQuickActions, WorkersAi};
use super::settings::Settings;
use super::{DurableRegistry, WorkerHttp, WorkerRuntime};
use crate::browser::{Browser, BrowserHost, BrowserLimits, BrowserMeter, Hub};
use crate::operation::Failure;
use crate::port::{Http, HttpError, Request, Response, Upgrade};
use crate::provider::{
    BareChromium, BrowserSessions, ChatCompletions, DohResolver, Model, QuickActions, QuickReads, Service, SessionApi,
};
use crate::vault::Keyring;

const CLOUDFLARE_API: &str = "https://api.cloudflare.com/client/v4";
const CLOUDFLARE_DOH: &str = "https://cloudflare-dns.com/dns-query";
const WORKERS_AI_MODEL: &str = "@cf/meta/llama-3.3-70b-instruct-fp8-fast";
/// A binding ignores the host of a URL.
const BINDING: &str = "https://binding.invalid";
const MIN_SECRET_CHARS: usize = 32;

pub struct Deployment {
    env: JsValue,
    /// Its runtime belongs to nobody, and is replaced for each request and object.
    host: BrowserHost,
    pub limits: BrowserLimits,
    /// What tokens may be signed with, the current secret first.
    pub secrets: Vec<String>,
    /// Where people reach the Worker, for links.
    pub public_url: Option<Url>,
    /// Why new executions are refused, if it is a fault in the settings.
    pub problem: Option<Failure>,
}

thread_local! {
    static LAST: RefCell<Option<Rc<Deployment>>> = const { RefCell::new(None) };
}

impl Deployment {
    /// Reads the settings, unless they are those that it read last.
    pub fn of(env: &JsValue) -> Rc<Self> {
        LAST.with_borrow_mut(|last| match last {
            Some(last) if Object::is(&last.env, env) => last.clone(),
            _ => last.insert(Rc::new(Self::read(env))).clone(),
        })
    }

    /// Takes a request's context or an object's state.
    pub fn host(&self, lifetime: &JsValue) -> BrowserHost {
        BrowserHost { runtime: Rc::new(WorkerRuntime::new(lifetime)), ..self.host.clone() }
    }

    pub fn registry(&self, host: &BrowserHost) -> DurableRegistry {
        DurableRegistry::new(&self.env, host.runtime.clone())
    }

    /// The door to this deployment's Durable Objects.
    pub fn browser(&self, host: BrowserHost) -> Browser {
        let registry = Rc::new(self.registry(&host));
        Browser::new(host, self.limits, registry)
    }

    fn read(env: &JsValue) -> Self {
        let settings = Settings::new(env);
        let provider = settings
            .required("OYSTER_PROVIDER", |settings, name| settings.choice(name, &["browser-run", "binding", "onbox"]));
        let (sessions, quick_reads) = provider
            .and_then(|provider| browsers(&settings, provider))
            .unwrap_or_else(|| (Rc::new(SessionApi::on_box(nowhere())), None));
        let resolver = resolver(&settings);
        let limits = settings.limits(provider != Some("onbox"));
        let secrets: Vec<_> =
            ["OYSTER_SECRET", "OYSTER_SECRET_PREVIOUS"].into_iter().map_while(|name| secret(&settings, name)).collect();
        let retired = settings.raw("OYSTER_SECRET_RETIRED").filter(|_| !secrets.is_empty()).unwrap_or_default();
        // A secret may itself hold a comma or a space, and trying a wrong key does no harm.
        let retired = retired.split(',').flat_map(|secret| [secret, secret.trim()]).chain([&*retired]);
        let retired = retired.filter(|secret| !secret.is_empty());
        let public_url = settings.url("OYSTER_PUBLIC_URL");
        let host = BrowserHost {
            keyring: Rc::new(Keyring::new(secrets.iter().map(String::as_str).chain(retired))),
            quick_reads,
            pace: platform::pace(),
            budget: platform::budget(),
            model: model(&settings),
            meter: meter(&settings),
            log: Rc::new(|line| web_sys::console::log_1(&line.to_string().into())),
            exceptions: settings.parsed("OYSTER_ALLOW_PRIVATE").unwrap_or_default(),
            debuggers: Some((
                Rc::new(WorkerHttp::internet()),
                settings.parsed("OYSTER_ALLOW_ATTACH").unwrap_or_default(),
            )),
            refusal: settings.flag("OYSTER_PAUSED").then(Failure::paused),
            ..BrowserHost::new(Rc::new(WorkerRuntime::new(&JsValue::UNDEFINED)), sessions, resolver)
        };
        for name in ["LEASES", "TEAMS", "GATE"] {
            settings.required(name, Settings::binding);
        }
        let problem = settings.problem();
        Self {
            env: env.clone(),
            host: BrowserHost { refusal: problem.clone().or(host.refusal), ..host },
            limits,
            secrets,
            public_url,
            problem,
        }
    }
}

fn internet(url: &str, token: Option<String>) -> Service {
    Service::new(Rc::new(WorkerHttp::internet()), url, token)
}

fn secret(settings: &Settings<'_>, name: &str) -> Option<String> {
    let secret = Some(settings.raw(name)?).filter(|secret| secret.chars().count() >= MIN_SECRET_CHARS);
    secret.or_else(|| settings.complain(format!("{name} must be at least {MIN_SECRET_CHARS} characters long.")))
}

type Browsers = (Rc<dyn BrowserSessions>, Option<Rc<dyn QuickReads>>);

fn browsers(settings: &Settings<'_>, provider: &str) -> Option<Browsers> {
    Some(match provider {
        "browser-run" => {
            let api = settings.url("OYSTER_BROWSER_RUN_URL").map_or(CLOUDFLARE_API.into(), String::from);
            let account = settings.required("OYSTER_ACCOUNT_ID", Settings::text)?;
            let base = format!("{}/accounts/{account}/browser-rendering", api.trim_end_matches('/'));
            let service = internet(&base, Some(settings.required("OYSTER_API_TOKEN", Settings::text)?));
            (Rc::new(SessionApi::browser_run(service.clone())), Some(Rc::new(QuickActions(service))))
        }
        "binding" => {
            let binding = settings.required("BROWSER", Settings::binding)?;
            let sessions = Service::new(Rc::new(WorkerHttp::binding(binding.clone())), &format!("{BINDING}/v1"), None);
            let actions = Service::new(Rc::new(BindingQuickActions(binding)), BINDING, None);
            (Rc::new(SessionApi::browser_run(sessions)), Some(Rc::new(QuickActions(actions))))
        }
        _ => {
            let url = settings.required("OYSTER_ONBOX_URL", Settings::url)?;
            match settings.text("OYSTER_BOX_KEY") {
                Some(key) => (Rc::new(SessionApi::on_box(internet(url.as_str(), Some(key)))), None),
                None => (Rc::new(BareChromium(internet(url.as_str(), None))), None),
            }
        }
    })
}

fn resolver(settings: &Settings<'_>) -> Rc<DohResolver> {
    #[expect(clippy::expect_used, reason = "it is a constant")]
    let endpoint = settings.url("OYSTER_DOH_URL").unwrap_or_else(|| CLOUDFLARE_DOH.parse().expect("a URL"));
    Rc::new(DohResolver { http: Rc::new(WorkerHttp::internet()), endpoint })
}

fn meter(settings: &Settings<'_>) -> Option<Rc<dyn BrowserMeter>> {
    // A mistyped choice may have meant the Hub, whose bills must then wait rather than be dropped.
    settings.text("OYSTER_METER")?;
    if settings.choice("OYSTER_METER", &["ledger", "hub"]) == Some("ledger") {
        return None;
    }
    let hub = match (settings.binding("HUB"), settings.url("OYSTER_HUB_URL")) {
        (Some(hub), _) => {
            Some(Service::new(Rc::new(WorkerHttp::binding(hub)), BINDING, settings.text("OYSTER_HUB_TOKEN")))
        }
        (None, Some(url)) => {
            settings.required("OYSTER_HUB_TOKEN", Settings::text).map(|token| internet(url.as_str(), Some(token)))
        }
        (None, None) => settings.complain("OYSTER_METER=hub needs a HUB service binding, or OYSTER_HUB_URL.".into()),
    };
    Some(Rc::new(Hub(hub.unwrap_or_else(nowhere))))
}

fn model(settings: &Settings<'_>) -> Option<Rc<dyn Model>> {
    if let Some(url) = settings.url("OYSTER_AI_URL") {
        let service = internet(url.as_str(), settings.text("OYSTER_AI_KEY"));
        return Some(Rc::new(ChatCompletions {
            service,
            model: settings.required("OYSTER_AI_MODEL", Settings::text)?,
        }));
    }
    let model = settings.text("OYSTER_AI_MODEL").unwrap_or_else(|| WORKERS_AI_MODEL.into());
    Some(Rc::new(WorkersAi { binding: settings.binding("AI")?, model }))
}

/// Stands for a service that is not set up, so that what is owed to it waits.
fn nowhere() -> Service {
    struct Nowhere;

    #[async_trait(?Send)]
    impl Http for Nowhere {
        async fn send(&self, _: Request) -> Result<Response, HttpError> {
            Err(HttpError)
        }

        async fn upgrade(&self, _: Request) -> Result<Upgrade, HttpError> {
            Err(HttpError)
        }
    }

    Service::new(Rc::new(Nowhere), BINDING, None)
}
