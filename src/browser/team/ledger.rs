//! Where a team's state is stored, and how its history is read.
//!
//! Opening a team reads only what is live, and a page of history is one range of keys, so neither grows with history.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::browser::records::{Records, put};
use crate::operation::{Failure, Name, Whole};
use crate::port::{Millis, Write};
use crate::team::{Books, Entry, Execution, Notices, Position, Setup, Statement, Team, Totals, TrailEntry};

const BOOKS: &str = "books";
const NOTICES: &str = "notices";
const LIVE: &str = "live/";
const DEFAULT_PAGE: u32 = 100;
/// The last time that fits in a key.
const END_OF_TIME: Millis = 999_999_999_999_999;

/// A history, in order of position, with an index of each agent's part in it.
#[derive(Clone, Copy)]
struct Journal(&'static str);

const USAGE: Journal = Journal("usage");
const TRAIL: Journal = Journal("trail");

#[derive(Serialize, Deserialize)]
struct Row<T> {
    position: Position,
    entry: T,
}

/// Which part of a history to read. Entries come newest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PageQuery {
    /// From this time on, and before `until`, in milliseconds since the Unix epoch or in ISO 8601.
    #[schemars(extend("type" = ["integer", "string"]))]
    pub since: Option<Millis>,
    #[schemars(extend("type" = ["integer", "string"]))]
    pub until: Option<Millis>,
    pub agent_id: Option<Name>,
    pub limit: Option<Whole<1, 1_000>>,
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// Of the whole team and all time, whatever the query.
    #[serde(flatten)]
    pub totals: Totals,
    pub executions: Vec<Statement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trail {
    pub entries: Vec<TrailEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

pub fn load(records: &Records, setup: Setup) -> Team {
    let live: Vec<Execution> = records.scan_prefix(LIVE, usize::MAX);
    Team {
        books: records.get(BOOKS).unwrap_or_default(),
        live: live.into_iter().map(|execution| (execution.execution_id.clone(), execution)).collect(),
        notices: records.get(NOTICES).unwrap_or_default(),
        setup,
    }
}

pub fn writes((books, notices): &(Books, Notices), team: &Team, entries: &[Entry]) -> Vec<Write> {
    let live = |execution: &Execution| format!("{LIVE}{}", execution.execution_id);
    let statement = |execution: &Execution| USAGE.put(execution.position, execution.statement());
    let mut writes = Vec::new();
    writes.extend((*books != team.books).then(|| put(BOOKS, &team.books)));
    writes.extend((*notices != team.notices).then(|| put(NOTICES, &team.notices)));
    for entry in entries {
        match entry {
            Entry::Admitted(execution) => writes.push(USAGE.index(execution.position, &execution.owner.agent_id)),
            Entry::Changed(execution) => writes.extend([put(live(execution), execution), statement(execution)]),
            Entry::Finished(execution) => writes.extend([Write::Delete(live(execution)), statement(execution)]),
            Entry::Struck(execution) => {
                let row = |agent_id| USAGE.key(agent_id, execution.position);
                writes.extend([live(execution), row(None), row(Some(&execution.owner.agent_id))].map(Write::Delete));
            }
            Entry::Trail(position, entry) => {
                writes.extend([TRAIL.put(*position, entry), TRAIL.index(*position, &entry.agent_id)]);
            }
        }
    }
    writes
}

pub fn usage(records: &Records, team: &Team, query: &PageQuery) -> Result<Usage, Failure> {
    let (executions, cursor) = USAGE.page(records, query)?;
    Ok(Usage { totals: team.totals(), executions, cursor })
}

pub fn trail(records: &Records, query: &PageQuery) -> Result<Trail, Failure> {
    TRAIL.page(records, query).map(|(entries, cursor)| Trail { entries, cursor })
}

impl Journal {
    /// With an agent, the key in their index. Its length comes first, so that no id is a prefix of another.
    fn key(self, agent_id: Option<&Name>, Position { at, number }: Position) -> String {
        let agent = agent_id.map_or_default(|id| format!("-of/{}/{id}", id.len()));
        format!("{}{agent}/{:015}/{number:015}", self.0, at.min(END_OF_TIME))
    }

    fn put(self, position: Position, entry: impl Serialize) -> Write {
        put(self.key(None, position), &Row { position, entry })
    }

    fn index(self, position: Position, agent_id: &Name) -> Write {
        put(self.key(Some(agent_id), position), &position)
    }

    fn page<T: DeserializeOwned>(
        self,
        records: &Records,
        query: &PageQuery,
    ) -> Result<(Vec<T>, Option<String>), Failure> {
        let limit = query.limit.map_or(DEFAULT_PAGE, Whole::get) as usize;
        let until = Position { at: query.until.unwrap_or(END_OF_TIME), number: 0 };
        let before = query.cursor.as_deref().map(parse_cursor).transpose()?.map_or(until, |cursor| cursor.min(until));
        let key = |position| self.key(query.agent_id.as_ref(), position);
        let (from, to) = (key(Position { at: query.since.unwrap_or(0), number: 0 }), key(before));
        let mut rows: Vec<Row<T>> = match query.agent_id {
            None => records.scan(&from, &to, limit + 1),
            Some(_) => {
                let positions = records.scan(&from, &to, limit + 1).into_iter();
                positions.filter_map(|position| records.get(&self.key(None, position))).collect()
            }
        };
        let has_more = rows.len() > limit;
        rows.truncate(limit);
        let cursor = rows.last().filter(|_| has_more).map(|row| format!("{}-{}", row.position.at, row.position.number));
        Ok((rows.into_iter().map(|row| row.entry).collect(), cursor))
    }
}

fn parse_cursor(cursor: &str) -> Result<Position, Failure> {
    let parts = cursor.trim().split_once('-');
    let position = parts.and_then(|(at, number)| Some(Position { at: at.parse().ok()?, number: number.parse().ok()? }));
    position.ok_or_else(|| Failure::invalid("Invalid query: cursor: give it exactly as the last page did"))
}
