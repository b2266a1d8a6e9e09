//! The Worker's own books, in KV: each team gets a few executions, and a bill for each.

use async_trait::async_trait;
use oyster_browser::browser::{BrowserMeter, Charge, MeterError};
use oyster_browser::team::MeterCall;
use serde_json::Value;
use worker::Env;
use worker::kv::{KvError, KvStore};

/// A soft limit, since a bill is counted only once its execution has ended.
const FREE_EXECUTIONS: usize = 2;

pub struct Bills(KvStore);

impl Bills {
    pub fn of(env: &Env) -> worker::Result<Self> {
        env.kv("BILLS").map(Self)
    }

    pub async fn list(&self, team: &str) -> Result<Vec<Value>, KvError> {
        let listed = self.0.list().prefix(format!("{team}/")).execute().await?;
        Ok(listed.keys.into_iter().filter_map(|key| key.metadata).collect())
    }

    /// A repeat writes the same key, so nobody is billed twice.
    async fn record(&self, charge: &Charge) -> Result<(), KvError> {
        let key = format!("{}/{}", charge.owner.team_id, charge.execution_id);
        self.0.put(&key, "")?.metadata(charge)?.execute().await
    }
}

#[async_trait(?Send)]
impl BrowserMeter for Bills {
    async fn charge(&self, call: MeterCall, charge: &Charge) -> Result<(), MeterError> {
        let failed = |_| MeterError::Failed("kv".into());
        match call {
            MeterCall::Hold if self.list(&charge.owner.team_id).await.map_err(failed)?.len() >= FREE_EXECUTIONS => {
                Err(MeterError::Denied)
            }
            MeterCall::Settle => self.record(charge).await.map_err(failed),
            _ => Ok(()),
        }
    }
}
