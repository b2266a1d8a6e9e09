//! How each event changes a team.

use super::{Application, Entry, Execution, MeterCall, Notice, Pool, Settings, Stage, Team, TrailEntry};
use crate::operation::{Control, EndReason, Ending, ExecutionId, Happening, Note};
use crate::port::Millis;

#[derive(Debug, Clone)]
pub enum Event {
    /// The team has just been loaded: any call to the meter died with the object.
    Woke,
    Tick,
    /// Does nothing unless [`Team::check_admission`] passes.
    Apply(Application),
    Start(ExecutionId),
    Tell {
        id: ExecutionId,
        notes: Vec<Note>,
        ending: Option<Ending>,
    },
    Answered {
        id: ExecutionId,
        call: MeterCall,
        answer: Answer,
    },
    Informed {
        id: ExecutionId,
        revision: u64,
    },
    /// A lease past its expiry could not be asked how it ended.
    Silent(ExecutionId),
    Notified(Notice),
    Configure(Settings),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Done,
    Denied,
    Unanswered,
}

/// One step under way.
struct Step<'a> {
    team: &'a mut Team,
    now: Millis,
    entries: Vec<Entry>,
}

impl Team {
    pub fn step(&mut self, event: Event, now: Millis) -> Vec<Entry> {
        let mut step = Step { team: self, now, entries: Vec::new() };
        step.apply(event);
        step.entries
    }
}

impl Step<'_> {
    fn apply(&mut self, event: Event) {
        match event {
            Event::Woke => {
                let holding = self.team.live.values().filter(|execution| execution.stage == Stage::Holding);
                for execution in holding.cloned().collect::<Vec<_>>() {
                    self.answered(execution, MeterCall::Hold, Answer::Unanswered);
                }
            }
            Event::Tick => {}
            Event::Apply(application) => {
                let is_new = !self.team.live.contains_key(&application.execution_id);
                if is_new && self.team.check_admission(&application, self.now).is_ok() {
                    let execution = Execution::new(application, self.team.books.next_position(self.now));
                    self.entries.push(Entry::Admitted(execution.clone()));
                    self.file(execution);
                }
            }
            Event::Start(id) => self.update(&id, |_, execution| {
                if execution.stage == Stage::Held && execution.ending.is_none() {
                    execution.stage = Stage::Starting;
                }
            }),
            Event::Tell { id, notes, ending } => self.update(&id, |step, execution| {
                notes.into_iter().for_each(|note| step.hear(execution, note));
                ending.into_iter().for_each(|ending| step.end(execution, ending));
            }),
            Event::Answered { id, call, answer } => {
                if let Some(execution) = self.team.live.get(&id).filter(|execution| execution.owed() == Some(call)) {
                    self.answered(execution.clone(), call, answer);
                }
            }
            Event::Informed { id, revision } => {
                self.update(&id, |_, execution| execution.rules_revision = execution.rules_revision.max(revision));
            }
            Event::Silent(id) => self.update(&id, |step, execution| {
                let used_ms = execution.started_at.map_or(0, |started| execution.last_heard_at.saturating_sub(started));
                step.end(execution, Ending { at: step.now, reason: EndReason::Silent, used_ms });
            }),
            Event::Notified(notice) => self.team.notices.remove(&notice),
            Event::Configure(settings) => self.team.books.settings = settings,
        }
    }

    fn update(&mut self, id: &ExecutionId, change: impl FnOnce(&mut Self, &mut Execution)) {
        if let Some(mut execution) = self.team.live.get(id).cloned() {
            change(self, &mut execution);
            self.file(execution);
        }
    }

    /// Puts a changed execution back among the live ones. With no Hub, what the meter is owed is done here and now.
    fn file(&mut self, execution: Execution) {
        match execution.owed() {
            Some(call) if !self.team.setup.has_hub => self.answered(execution, call, Answer::Done),
            _ => {
                self.entries.push(Entry::Changed(execution.clone()));
                self.team.live.insert(execution.execution_id.clone(), execution);
            }
        }
    }

    fn answered(&mut self, mut execution: Execution, call: MeterCall, answer: Answer) {
        match (call, answer) {
            (MeterCall::Hold, Answer::Done) => execution.stage = Stage::Held,
            (MeterCall::Hold, Answer::Denied) => {
                self.team.live.remove(&execution.execution_id);
                return self.entries.push(Entry::Struck(execution));
            }
            (MeterCall::Hold, Answer::Unanswered) => {
                execution.stage = Stage::HoldUnanswered;
                self.end(&mut execution, Ending { at: self.now, reason: EndReason::Failed, used_ms: 0 });
            }
            (MeterCall::Start, Answer::Done) => {
                execution.stage = Stage::Started;
                execution.started_at = Some(self.now);
                self.trail(&execution, Happening::Opened);
                if let Some(Ending { reason, .. }) = execution.ending {
                    self.trail(&execution, Happening::Ended { reason });
                }
            }
            // The slot stays taken until the lease, which has a browser by now, says that it has ended.
            (MeterCall::Start, Answer::Denied) => execution.stage = Stage::StartDenied,
            (MeterCall::Settle | MeterCall::Release, Answer::Done) => {
                self.team.live.remove(&execution.execution_id);
                self.team.books.settled_ms += execution.settled_ms();
                return self.entries.push(Entry::Finished(execution));
            }
            // These are repeated until they are heard.
            (MeterCall::Start | MeterCall::Settle | MeterCall::Release, _) => return,
        }
        self.file(execution);
    }

    /// The first ending wins.
    fn end(&mut self, execution: &mut Execution, ending: Ending) {
        if execution.ending.is_some() {
            return;
        }
        execution.ending = Some(Ending { used_ms: ending.used_ms.min(execution.max_ms), ..ending });
        execution.handoff_reason = None;
        let what = Happening::Ended { reason: ending.reason };
        if execution.stage == Stage::Started {
            self.trail(execution, what.clone());
        }
        // A host that is waiting for the handback must learn that none will come.
        if execution.control != Control::Agent {
            self.notify(execution, Note { number: execution.notes_heard + 1, at: ending.at, what });
        }
    }

    fn hear(&mut self, execution: &mut Execution, note: Note) {
        if note.number <= execution.notes_heard || execution.ending.is_some() {
            return;
        }
        execution.notes_heard = note.number;
        execution.last_heard_at = note.at;
        let mut what = note.what.clone();
        (execution.control, execution.handoff_reason) = match &mut what {
            // A reason and a note are free text, which the trail does not keep.
            Happening::Handoff { reason } => (Control::Requested, reason.take()),
            Happening::Takeover { .. } => (Control::Human, execution.handoff_reason.take()),
            Happening::Handback(handback) => {
                handback.note = None;
                (Control::Agent, None)
            }
            _ => (Control::Agent, None),
        };
        self.trail(execution, what);
        self.notify(execution, note);
    }

    fn notify(&mut self, execution: &Execution, note: Note) {
        if self.team.setup.has_hub {
            self.team.notices.push(Notice {
                lease_id: execution.lease_id.clone(),
                owner: execution.owner.clone(),
                note,
            });
        }
    }

    fn trail(&mut self, execution: &Execution, what: Happening) {
        if execution.pool() == Pool::Leases {
            let position = self.team.books.next_position(self.now);
            let entry = TrailEntry {
                at: position.at,
                lease_id: execution.lease_id.clone(),
                agent_id: execution.owner.agent_id.clone(),
                session_id: execution.owner.session_id.clone(),
                what,
            };
            self.entries.push(Entry::Trail(position, entry));
        }
    }
}
