use async_trait::async_trait;

use super::{Failure, File, Handoff, LeaseId, LeaseOwner, Operation, Output};

/// The part of a browser service that an agent may use. Dropping a future aborts its call.
#[async_trait(?Send)]
pub trait AgentBrowserDoor {
    async fn call(&self, owner: &LeaseOwner, operation: Operation) -> Result<Output, Failure>;
    async fn handoff(&self, owner: &LeaseOwner, handoff: Handoff) -> Result<(), Failure>;
    /// Keeps a file with the lease, and gives the `fileId` by which `upload` can name it.
    async fn upload(&self, owner: &LeaseOwner, lease_id: &LeaseId, file: File) -> Result<String, Failure>;
}
