use super::tool::Tool;
use crate::operation::{Extract, Failure, Kind, Scope};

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
        if (tool.scope() == Scope::Read && !self.quick_reads) || (kind == Extract::SPEC.kind && !self.extract) {
            return Err(Failure::unconfigured(format!("`{kind}` is not set up here. Open a lease and read the page.")));
        }
        Ok(())
    }

    pub(super) fn allows(&self, tool: Tool) -> bool {
        self.admit(tool).is_ok()
    }
}
