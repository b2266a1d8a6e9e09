//! The secrets that a lease has met. Each is stored, sealed, before it reaches a page, so no restart can unmask it.

use std::cell::RefCell;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::runner::Runner;
use crate::browser::team::VaultRequest;
use crate::lease::Event;
use crate::operation::{EndReason, Failure, Slug};
use crate::port::Write;
use crate::vault::{MIN_SECRET_CHARS, Mask, Secret};

const MASKS: &str = "masks";
/// Stands in for the sealed record where there is no key to seal it with.
const UNSEALED_KEY: &str = "masked";
const MAX_MASKED_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Masks {
    values: RefCell<Values>,
    mask: RefCell<Rc<Mask>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Values {
    given: Vec<String>,
    /// By a person, the latest last.
    typed: Vec<String>,
}

impl Masks {
    pub fn mask(&self) -> Rc<Mask> {
        self.mask.borrow().clone()
    }

    fn set(&self, values: Values) {
        self.mask.replace(Rc::new(Mask::new(&[&values.given[..], &values.typed].concat())));
        self.values.replace(values);
    }
}

fn bytes(values: &[String]) -> usize {
    values.iter().map(String::len).sum()
}

impl Runner {
    /// A lease that can no longer tell what to mask must not show its pages.
    pub fn recall_masks(self: &Rc<Self>) {
        match self.unseal(MASKS) {
            Ok(values) if self.records.bytes(UNSEALED_KEY).is_none() => self.masks.set(values.unwrap_or_default()),
            _ => self.step(Event::Stop(EndReason::Interrupted)),
        }
    }

    fn keep_masks(self: &Rc<Self>, values: Values) {
        self.step(Event::Stored);
        let writes = self.seal(MASKS, &values);
        self.records.write(writes.unwrap_or_else(|_| vec![Write::Put(UNSEALED_KEY.into(), b"true".into())]));
        self.masks.set(values);
    }

    pub async fn secret(self: &Rc<Self>, name: &Slug, frame_url: &str) -> Result<String, Failure> {
        let secret: Option<Secret> =
            self.insist(self.vault_message(VaultRequest::Secret { name: name.clone() })).await?.read()?;
        let secret = secret.ok_or_else(|| {
            Failure::invalid(format!("The team has no secret `{}`. Ask an admin to store it.", &**name))
        })?;
        let value = secret.reveal(frame_url, self.context.now()).ok_or_else(|| {
            let hosts = serde_json::json!(secret.hosts);
            Failure::forbidden(format!(
                "The secret `{}` may be typed only on {hosts}, and this field is elsewhere.",
                &**name
            ))
        })?;
        let mut values = self.masks.values.borrow().clone();
        if !values.given.contains(&value) {
            if bytes(&values.given) + value.len() > MAX_MASKED_BYTES {
                return Err(Failure::too_large(format!(
                    "A lease can mask {MAX_MASKED_BYTES} bytes of secrets. Open a new one."
                )));
            }
            values.given.push(value.clone());
            self.keep_masks(values);
        }
        self.check_stored().and(Ok(value))
    }

    pub fn conceal(self: &Rc<Self>, value: &str) {
        let mut values = self.masks.values.borrow().clone();
        if value.chars().count() < MIN_SECRET_CHARS
            || value.len() > MAX_MASKED_BYTES
            || values.typed.iter().any(|typed| typed == value)
        {
            return;
        }
        values.typed.push(value.into());
        while bytes(&values.typed) > MAX_MASKED_BYTES {
            values.typed.remove(0);
        }
        self.keep_masks(values);
    }

    pub fn purge_masks(&self) {
        self.records.write(self.erase(MASKS));
    }
}
