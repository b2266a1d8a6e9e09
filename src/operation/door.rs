use async_trait::async_trait;

use super::{Failure, Handoff, LeaseOwner, Operation, Output};

/// The part of a browser service that an agent may use. Dropping a future aborts its call.
#[async_trait(?Send)]
pub trait AgentBrowserDoor {
    async fn call(&self, owner: &LeaseOwner, operation: Operation) -> Result<Output, Failure>;
    async fn handoff(&self, owner: &LeaseOwner, handoff: Handoff) -> Result<(), Failure>;
}
