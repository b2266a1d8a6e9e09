use std::pin::pin;

use futures::future::{Either, LocalBoxFuture, select};

/// A duration, or an instant since the Unix epoch, in milliseconds.
pub type Millis = u64;

/// Time, tasks and chance. A simulation supplies all three, so nothing else may reach for them.
pub trait Runtime {
    fn now(&self) -> Millis;
    /// Dropping the future cancels the timer.
    fn sleep(&self, duration: Millis) -> LocalBoxFuture<'static, ()>;
    /// Runs `task` to its end, whatever becomes of the caller. It is first polled after the caller yields.
    fn spawn(&self, task: LocalBoxFuture<'static, ()>);
    /// Unguessable bytes.
    fn random(&self) -> [u8; 16];
}

impl dyn Runtime {
    /// Gives `None`, and drops `work`, if it takes longer than `duration`.
    pub async fn within<T>(&self, duration: Millis, work: impl Future<Output = T>) -> Option<T> {
        match select(pin!(work), self.sleep(duration)).await {
            Either::Left((value, _)) => Some(value),
            Either::Right(_) => None,
        }
    }

    /// Like [`Self::within`], up to an instant.
    pub async fn before<T>(&self, deadline: Millis, work: impl Future<Output = T>) -> Option<T> {
        self.within(deadline.saturating_sub(self.now()), work).await
    }
}
