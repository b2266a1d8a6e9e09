//! Objects that come to life on demand, and the messages between them.

use std::future::pending;
use std::mem::DropGuard;
use std::pin::pin;
use std::rc::Rc;

use async_trait::async_trait;
use futures::channel::oneshot;
use futures::future::{Either, select};
use oyster_browser::browser::{Address, Object, Parcel, Registry, Reply, Unreached};
use oyster_browser::port::Runtime;

use super::storage::Mount;
use super::{Errand, Fact, Fault, Party, Port, World};

#[derive(Clone)]
pub(super) struct Incarnation {
    port: Rc<Port>,
    object: Rc<Object>,
}

impl World {
    /// As a deploy does.
    pub fn restart_all(&self) {
        self.objects.borrow().values().for_each(|incarnation| incarnation.port.reset());
    }

    fn incarnation(self: &Rc<Self>, address: &Rc<Address>) -> Incarnation {
        if let Some(living) = self.objects.borrow().get(address).filter(|known| !known.port.life.is_over()) {
            return living.clone();
        }
        let port = Rc::new(Port {
            world: self.clone(),
            life: Rc::default(),
            party: Party::Object(address.clone()),
            origin: None,
        });
        let store = Rc::new(Mount::new(Port::clone(&port), address.clone()));
        let object = Rc::new(Object::new(address.class(), store, port.host(), self.deployment.limits, port.clone()));
        let incarnation = Incarnation { port, object };
        self.objects.borrow_mut().insert(Address::clone(address), incarnation.clone());
        incarnation
    }

    /// Gives `None` if the object is reset before the result of `work` can leave it.
    async fn inside<T: 'static>(
        self: &Rc<Self>,
        address: &Rc<Address>,
        work: impl AsyncFnOnce(&Object) -> T + 'static,
    ) -> Option<T> {
        let (Incarnation { port, object }, (done, result)) = (self.incarnation(address), oneshot::channel());
        port.clone().spawn(Box::pin(async move {
            let value = work(&object).await;
            port.output_gate().await;
            drop(done.send(value));
        }));
        result.await.ok()
    }

    /// Whether the alarm's handler ran to its end without failing.
    pub(super) async fn ring(self: &Rc<Self>, address: &Rc<Address>) -> bool {
        self.note(&Party::Object(address.clone()), Fact::Rang);
        self.inside(address, async |object| object.alarm()).await.is_some_and(|result| result.is_ok())
    }
}

impl Port {
    async fn deliver(&self, to: Rc<Address>, parcel: Parcel, aborted: oneshot::Receiver<()>) -> Option<Reply> {
        self.arrives(Errand::Message, Fault::LostMessage).await.then_some(())?;
        let subject = subject_of(&parcel.json);
        self.note(Fact::Delivered { to: to.clone(), subject: subject.clone() });
        let sender = self.clone();
        let abort = async move {
            if aborted.await.is_err() || sender.strikes(Fault::LostAbort) {
                pending::<()>().await;
            }
            sender.travel().await;
        };
        let receive = async |object: &Object| match select(pin!(object.receive(parcel)), pin!(abort)).await {
            Either::Left((reply, _)) => reply.ok(),
            Either::Right(_) => None,
        };
        let reply = self.world.inside(&to, receive).await??;
        let refusal = reply.as_ref().err().map(|failure| failure.cause.clone());
        self.note(Fact::Replied { from: to, subject, refusal });
        self.travel().await;
        (!self.strikes(Fault::LostReply)).then_some(reply)
    }
}

#[async_trait(?Send)]
impl Registry for Port {
    async fn send(&self, to: &Address, parcel: Parcel) -> Result<Reply, Unreached> {
        self.output_gate().await;
        let ((answer, answered), (abort, aborted)) = (oneshot::channel(), oneshot::channel());
        if subject_of(&parcel.json) == "admit" {
            let message: serde_json::Value = serde_json::from_str(&parcel.json).unwrap();
            let execution_id = message["admit"]["application"]["executionId"].as_str().unwrap().parse().unwrap();
            self.note(Fact::Applied { execution_id });
        }
        let (port, to) = (self.courier(), Rc::new(to.clone()));
        self.world.spawn(async move { drop(answer.send(port.deliver(to, parcel, aborted).await)) });
        let abort = DropGuard::new(abort, |abort| {
            if !self.life.is_over() {
                _ = abort.send(());
            }
        });
        let reply = answered.await;
        DropGuard::dismiss(abort);
        reply.ok().flatten().ok_or(Unreached)
    }
}

/// The name of a message's variant.
fn subject_of(json: &str) -> String {
    let message = json.split_once(r#","message":"#).map_or(json, |(_, message)| message);
    message.split('"').nth(1).unwrap_or_default().into()
}
