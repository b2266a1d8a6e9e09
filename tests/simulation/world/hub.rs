//! A Hub that now and then denies a hold or a start, and then stands by its word.

use std::cell::RefCell;
use std::collections::BTreeMap;

use async_trait::async_trait;
use oyster_browser::browser::{BrowserEvent, BrowserMeter, Charge, MeterError};
use oyster_browser::operation::ExecutionId;
use oyster_browser::team::{MeterCall, Notice};

use super::{Errand, Fact, Fault, Port};

pub(super) type Verdicts = RefCell<BTreeMap<(ExecutionId, MeterCall), bool>>;

fn unreachable() -> Result<(), MeterError> {
    Err(MeterError::Failed("unreachable".into()))
}

#[async_trait(?Send)]
impl BrowserMeter for Port {
    async fn charge(&self, call: MeterCall, charge: &Charge) -> Result<(), MeterError> {
        self.output_gate().await;
        self.note(Fact::Charged { call, charge: charge.clone() });
        let id = charge.execution_id.clone();
        let answer = self.exchange(Errand::Meter(call), move |port, _| {
            if port.strikes(Fault::Refusal) {
                return Err(MeterError::Failed("status_503".into()));
            }
            let decide = || call > MeterCall::Start || !port.strikes(Fault::HubDenial);
            let granted = *port.world.hub.borrow_mut().entry((id.clone(), call)).or_insert_with(decide);
            port.note(Fact::HubAnswered { call, execution_id: id.clone(), granted });
            if granted { Ok(()) } else { Err(MeterError::Denied) }
        });
        answer.await.unwrap_or_else(unreachable)
    }

    async fn notice(&self, notice: &Notice) -> Result<(), MeterError> {
        let notice = notice.clone();
        let heard = self.exchange(Errand::Notice, move |port, _| port.note(Fact::Noticed(notice.clone())));
        heard.await.map_or_else(unreachable, Ok)
    }

    async fn report(&self, event: &BrowserEvent) {
        self.output_gate().await;
        self.note(Fact::Reported(event.clone()));
    }
}
