use serde::Serialize;

use super::tool::{Call, Tool};
use crate::operation::{Extract, Failure, Fields, Kind, Operation, Scope, Yields};

/// What a host must have in order to offer a tool. MCP needs neither callback.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Need {
    QuickReads,
    Extract,
    SaveFile,
    RequestHandoff,
}

pub fn needs(tool: Tool) -> impl Iterator<Item = Need> {
    let needs = [
        (Need::QuickReads, tool.scope() == Scope::Read),
        (Need::Extract, tool.kind() == Extract::SPEC.kind),
        (Need::SaveFile, tool.spec().yields != Yields::Json),
        (Need::RequestHandoff, matches!(tool, Tool::Handoff)),
    ];
    needs.into_iter().filter_map(|(need, needed)| needed.then_some(need))
}

/// What the host can do, and what the caller's token allows.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Offer {
    pub quick_reads: bool,
    pub extract: bool,
    /// The kinds that may be seen and called, `handoff` among them. `None` is all of them.
    pub tools: Option<Vec<String>>,
}

impl Offer {
    pub(super) fn admit(&self, tool: Tool) -> Result<(), Failure> {
        let kind = tool.kind();
        if self.tools.as_ref().is_some_and(|tools| !tools.iter().any(|name| name.trim().eq_ignore_ascii_case(kind))) {
            return Err(Failure::forbidden(format!("You may not use `{kind}`. Use the tools that you were offered.")));
        }
        if needs(tool)
            .any(|need| (need == Need::QuickReads && !self.quick_reads) || (need == Need::Extract && !self.extract))
        {
            return Err(Failure::unconfigured(format!("`{kind}` is not set up here. Open a lease and read the page.")));
        }
        Ok(())
    }

    /// Reads a call of a tool that is offered. A batch's steps must be offered too.
    pub(super) fn parse(&self, tool: Tool, arguments: Fields) -> Result<Call, Failure> {
        self.admit(tool)?;
        let call = tool.parse(arguments)?;
        if let Call::Operation(operation) = &call
            && let Operation::Page { step, .. } = &**operation
        {
            step.kinds().into_iter().filter_map(Tool::named).try_for_each(|tool| self.admit(tool))?;
        }
        Ok(call)
    }

    pub(super) fn allows(&self, tool: Tool) -> bool {
        self.admit(tool).is_ok()
    }
}
