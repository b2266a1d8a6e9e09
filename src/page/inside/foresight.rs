//! Answers that were fetched before their questions were put.

use std::cell::RefCell;
use std::collections::VecDeque;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use serde_json::Value;

/// JSON, or nothing if the page declined to answer ahead of time.
type Answer = LocalBoxFuture<'static, Option<String>>;

#[derive(Default)]
pub struct Foresight(RefCell<VecDeque<(Value, Answer)>>);

impl Foresight {
    pub fn add(&self, question: Value, answer: Answer) {
        self.0.borrow_mut().push_back((question, answer));
    }

    /// Answers the very question that was foreseen next. Any other may change the page, and so ends the foresight.
    pub fn take(&self, question: &Value) -> Option<String> {
        let mut foreseen = self.0.take();
        let (_, answer) = foreseen.pop_front().filter(|(next, _)| next == question)?;
        let answer = answer.now_or_never()??;
        self.0.replace(foreseen);
        Some(answer)
    }

    pub fn forget(&self) {
        self.0.take();
    }
}
