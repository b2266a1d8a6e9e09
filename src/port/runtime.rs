use std::future::poll_fn;
use std::task::Poll;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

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
    pub fn within<T>(&self, duration: Millis, work: impl Future<Output = T>) -> impl Future<Output = Option<T>> {
        unless(self.sleep(duration), work).map(Result::ok)
    }

    /// Like [`Self::within`], up to an instant.
    pub fn before<T>(&self, deadline: Millis, work: impl Future<Output = T>) -> impl Future<Output = Option<T>> {
        self.within(deadline.saturating_sub(self.now()), work)
    }
}

/// Runs `work`, and drops it if `stop` ends first.
// An `async fn` would hold `work` twice over, and so double in size with each level of nesting.
pub fn unless<T, S>(
    stop: impl Future<Output = S>,
    work: impl Future<Output = T>,
) -> impl Future<Output = Result<T, S>> {
    let (mut work, mut stop) = (Box::pin(work), Box::pin(stop));
    poll_fn(move |context| match work.as_mut().poll(context) {
        Poll::Ready(value) => Poll::Ready(Ok(value)),
        Poll::Pending => stop.as_mut().poll(context).map(Err),
    })
}
