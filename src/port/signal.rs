use event_listener::Event;

/// Lets tasks wait for a condition on shared state.
#[derive(Default)]
pub struct Signal(Event);

impl Signal {
    /// Call after every change that a waiter may care about.
    pub fn notify(&self) {
        self.0.notify(usize::MAX);
    }

    /// Ends at the next notification.
    pub fn next(&self) -> impl Future<Output = ()> + use<> {
        self.0.listen()
    }

    /// Asks `check` now and after every notification, until it gives a value.
    pub async fn until<T>(&self, mut check: impl FnMut() -> Option<T>) -> T {
        loop {
            if let Some(value) = check() {
                return value;
            }
            self.0.listen().await;
        }
    }
}
