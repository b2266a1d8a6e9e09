//! The fixed bounds on input and output. `docs/api.md` lists them.

pub const MAX_CHARS: u32 = 50_000;
pub const DEFAULT_MARKDOWN_CHARS: u32 = 20_000;
pub const MAX_LINKS: usize = 500;
pub const MAX_SELECTORS: usize = 10;
pub const MAX_SCRAPE_BYTES: usize = 64 << 10;
pub const MAX_EXTRACT_BYTES: usize = 256 << 10;
pub const MAX_SNAPSHOT_BYTES: usize = 64 << 10;
pub const MAX_SCREENSHOT_BYTES: usize = 10 << 20;
pub const MAX_PDF_BYTES: usize = 20 << 20;

pub const MAX_BODY_BYTES: usize = 1 << 20;
pub const MAX_URL_CHARS: usize = 16_384;
pub const MAX_SELECTOR_CHARS: usize = 1_000;
pub const MAX_PROMPT_CHARS: usize = 10_000;
pub const MAX_TYPED_CHARS: usize = 50_000;
pub const MAX_REASON_CHARS: usize = 1_000;
pub const MAX_NAME_CHARS: usize = 256;
pub const MAX_PIXELS: f64 = 1_000_000.0;
pub const MAX_TIMEOUT_MS: u32 = 300_000;

pub const MAX_FILE_BYTES: u64 = 256 << 20;
pub const MAX_LEASE_FILE_BYTES: u64 = 1 << 30;
pub const MAX_FILES: usize = 500;
pub const MAX_PROFILE_BYTES: usize = 4 << 20;
