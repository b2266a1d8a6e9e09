//! Memory for large bodies, shared by all the leases in one isolate.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::{StreamExt, stream};

use crate::operation::{Body, Failure, File, Name, Recovery};
use crate::port::Millis;

const TOTAL_BYTES: usize = 48 << 20;
/// One team can never take it all.
const TEAM_BYTES: usize = TOTAL_BYTES / 2;
/// Ordinary calls never draw on it.
const SMALL_BYTES: usize = 256 << 10;
/// An object that the platform resets drops nothing, so shares must also lapse.
const LAPSE_MS: Millis = 10 * 60_000;

#[derive(Default)]
pub struct Budget {
    drawn: RefCell<Vec<Drawn>>,
    next_id: Cell<u64>,
}

struct Drawn {
    id: u64,
    team_id: Name,
    bytes: usize,
    until: Millis,
}

/// Gives its bytes back when it is dropped.
pub struct Share {
    budget: Rc<Budget>,
    id: u64,
}

impl Budget {
    pub fn draw(self: &Rc<Self>, team_id: &Name, bytes: usize, now: Millis) -> Result<Option<Share>, Failure> {
        if bytes <= SMALL_BYTES {
            return Ok(None);
        }
        let mut drawn = self.drawn.borrow_mut();
        drawn.retain(|share| now < share.until);
        let total: usize = drawn.iter().map(|share| share.bytes).sum();
        let own: usize = drawn.iter().filter(|share| share.team_id == *team_id).map(|share| share.bytes).sum();
        if total + bytes > TOTAL_BYTES || own + bytes > TEAM_BYTES {
            let message = "Too many large bodies and files are on their way just now. Try again.";
            return Err(Failure::upstream("memory", None, Recovery::Retry, message));
        }
        let id = self.next_id.replace(self.next_id.get() + 1);
        drawn.push(Drawn { id, team_id: team_id.clone(), bytes, until: now + LAPSE_MS });
        Ok(Some(Share { budget: self.clone(), id }))
    }

    /// Gathers a body, counting it against the budget for as long as it is arriving.
    pub async fn collect(
        self: &Rc<Self>,
        team_id: &Name,
        body: Body,
        max: usize,
        now: Millis,
    ) -> Result<Vec<u8>, Failure> {
        let (budget, team_id, mut share, mut bytes) = (self.clone(), team_id.clone(), None, 0);
        let counted = body.into_stream().map(move |chunk| {
            bytes += chunk.as_ref().map_or(0, Vec::len);
            share.take();
            share = budget.draw(&team_id, bytes.min(max), now)?;
            chunk
        });
        Body::Stream(counted.boxed_local()).collect(max).await
    }

    /// Makes a large file a stream that counts against the budget until its reader has taken it or left.
    pub(super) fn carry(self: &Rc<Self>, team_id: &Name, file: File, now: Millis) -> Result<File, Failure> {
        let Body::Whole(bytes) = file.body else { return Ok(file) };
        let Some(share) = self.draw(team_id, bytes.len(), now)? else {
            return Ok(File { body: Body::Whole(bytes), ..file });
        };
        let pieces = stream::iter((0..bytes.len()).step_by(SMALL_BYTES)).map(move |start| {
            let _held = &share;
            Ok(bytes[start..bytes.len().min(start + SMALL_BYTES)].to_vec())
        });
        Ok(File { body: Body::Stream(pieces.boxed_local()), ..file })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.budget.drawn.borrow_mut().retain(|share| share.id != self.id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_team_that_holds_its_share_leaves_the_rest_to_others() {
        let budget = Rc::new(Budget::default());
        let draw = |team: &str, bytes, now| budget.draw(&team.parse().unwrap(), bytes, now);
        let hoard = draw("a", TEAM_BYTES, 0).unwrap();
        assert!(draw("a", 1 << 20, 0).is_err());
        assert!(draw("a", SMALL_BYTES, 0).is_ok());
        let _other = draw("b", TEAM_BYTES, 0).unwrap();
        assert!(draw("c", 1 << 20, 0).is_err());
        drop(hoard);
        assert!(draw("c", 1 << 20, 0).is_ok());
        assert!(draw("b", 1 << 20, LAPSE_MS).is_ok());
    }
}
