use async_trait::async_trait;
use http::Method;
use serde_json::{Value, json};

use super::{BrowserEvent, BrowserMeter, Charge, MeterError};
use crate::provider::{ProviderError, Service};
use crate::team::{MeterCall, Notice};

/// A Hub's meter, over HTTP or a service binding.
pub struct Hub(pub Service);

impl Hub {
    async fn post(&self, name: &str, body: Value) -> Result<(), MeterError> {
        match self.0.call(Method::POST, &format!("/{name}"), Some(&body)).await {
            Ok(_) => Ok(()),
            Err(ProviderError::Refused(402)) => Err(MeterError::Denied),
            Err(error) => Err(MeterError::Failed(error.code())),
        }
    }
}

#[async_trait(?Send)]
impl BrowserMeter for Hub {
    async fn charge(&self, call: MeterCall, charge: &Charge) -> Result<(), MeterError> {
        self.post(call.name(), json!(charge)).await
    }

    async fn notice(&self, notice: &Notice) -> Result<(), MeterError> {
        self.post("notice", json!(notice)).await
    }

    async fn report(&self, event: &BrowserEvent) {
        // The log has it too, so a failure here loses nothing.
        let _ = self.post("event", json!(event)).await;
    }
}
