use async_trait::async_trait;

use super::{Failure, File, Handoff, LeaseId, LeaseOwner, Operation, Output};

/// The part of a browser service that an agent may use. Dropping a future aborts its call.
#[async_trait(?Send)]
pub trait AgentBrowserDoor {
    async fn call(&self, owner: &LeaseOwner, operation: Operation) -> Result<Output, Failure>;
    /// Gives a link to the lease in the console, if the host has one.
    async fn handoff(&self, owner: &LeaseOwner, handoff: Handoff) -> Result<Option<String>, Failure>;
    /// Keeps a file with the lease, and gives the `fileId` by which `upload` can name it.
    async fn upload(&self, owner: &LeaseOwner, lease_id: &LeaseId, file: File) -> Result<String, Failure>;
}
