//! What is last known of each part. The gate keeps it, being the one object that all Workers share.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Health, Part, PartReadiness, ServiceReadiness};
use crate::port::Millis;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Board {
    found: BTreeMap<Part, Finding>,
    /// A probe that is abandoned leaves the part as it was.
    checking_until: BTreeMap<Part, Millis>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub at: Millis,
    pub problem: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Posting {
    Checking { parts: Vec<Part>, since: Millis, until: Millis },
    Found(BTreeMap<Part, Finding>),
}

impl Posting {
    pub fn is_news(&self) -> bool {
        !matches!(self, Self::Found(found) if found.is_empty())
    }
}

impl Board {
    pub(super) fn of(found: BTreeMap<Part, Finding>) -> Self {
        Self { found, ..Self::default() }
    }

    pub fn take(&mut self, posting: Posting) {
        match posting {
            // A quick finding can overtake the news that its probe began.
            Posting::Checking { mut parts, since, until } => {
                parts.retain(|part| self.found.get(part).is_none_or(|finding| finding.at < since));
                self.checking_until.extend(parts.into_iter().map(|part| (part, until)));
            }
            Posting::Found(found) => {
                self.checking_until.retain(|part, _| !found.contains_key(part));
                self.found.extend(found);
            }
        }
    }

    pub(super) fn view(&self, now: Millis) -> ServiceReadiness {
        let parts: BTreeMap<_, _> = Part::ALL.map(|part| (part, self.part(part, now))).into();
        let any = |state| parts.values().any(|part| part.state == state);
        let state = match (any(Health::Ready), any(Health::Failed), any(Health::Unknown)) {
            _ if any(Health::Checking) => Health::Checking,
            (true, true, _) => Health::Degraded,
            (true, false, true) => Health::Partial,
            (true, false, false) => Health::Ready,
            (false, true, _) => Health::Failed,
            (false, false, _) => Health::Unknown,
        };
        ServiceReadiness { state, parts }
    }

    fn part(&self, part: Part, now: Millis) -> PartReadiness {
        let finding = self.found.get(&part);
        let problem = finding.and_then(|finding| finding.problem.clone());
        let state = match finding {
            _ if self.checking_until.get(&part).is_some_and(|&until| now < until) => Health::Checking,
            Some(_) if problem.is_some() => Health::Failed,
            Some(_) => Health::Ready,
            None => Health::Unknown,
        };
        let advice = problem.is_some().then(|| part.advice());
        PartReadiness { state, checked_at: finding.map(|finding| finding.at), problem, advice }
    }
}
