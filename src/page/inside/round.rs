//! Questions that go to a document in one message, since a message costs more than most answers do.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::cdp::Error;
use crate::page::World;

/// One line of JSON for each question.
type Answers = Shared<LocalBoxFuture<'static, Result<Rc<String>, Error>>>;

pub struct Round {
    world: World,
    /// Each is a list: its name, and then its arguments.
    questions: RefCell<Vec<Value>>,
    answers: OnceCell<Answers>,
}

impl Round {
    pub fn new(world: World) -> Rc<Self> {
        Rc::new(Self { world, questions: RefCell::default(), answers: OnceCell::new() })
    }

    pub fn is_open(&self) -> bool {
        self.answers.get().is_none()
    }

    /// Awaiting the answer sends the round, if nothing else has.
    pub fn add<T: DeserializeOwned>(self: Rc<Self>, question: Value) -> impl Future<Output = Result<T, Error>> {
        let line = self.questions.borrow().len();
        self.questions.borrow_mut().push(question);
        async move {
            let answers = self.send().clone().await?;
            answers.lines().nth(line).and_then(|answer| serde_json::from_str(answer).ok()).ok_or(Error::Malformed)
        }
    }

    pub fn send(&self) -> &Answers {
        self.answers.get_or_init(|| {
            // As one script, since Chromium would compile each argument of a function as a script of its own.
            let questions = serde_json::to_string(&self.questions.take()).unwrap_or_default();
            let answers = self.world.evaluate(["globalThis.oyster.ask(", &questions, ")"].concat());
            answers.map(|answers| answers.map(Rc::new)).boxed_local().shared()
        })
    }
}
