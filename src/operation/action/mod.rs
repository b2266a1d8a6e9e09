//! Operations on a lease's page.

mod batch;
mod browsing;
mod files;
pub mod input;
mod logs;
mod options;
pub mod reading;
mod report;
mod step;
pub mod target;

pub use batch::*;
pub use browsing::*;
pub use files::*;
pub use input::*;
pub use logs::*;
pub use options::*;
pub use reading::*;
pub use report::*;
pub use step::*;
pub use target::*;

family!(
    Action in Page:
    Navigate, Snapshot, Click, Fill, Type, Press, Scroll, Hover, Drag, Batch, Wait, ReadPage, Inspect, Tabs, Dialog, Logs,
    Upload, Download, Screenshot, Pdf,
);
