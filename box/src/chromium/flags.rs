//! How Chromium is started.

use std::ffi::OsString;
use std::path::Path;

const BASICS: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-gpu",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--password-store=basic",
    "--use-mock-keychain",
    "--mute-audio",
    "--hide-scrollbars",
    "--force-color-profile=srgb",
];

/// A lease's context has a proxy of its own. These close every other way out, and every way across.
const BOUNDARY: &[&str] = &[
    // Traffic of no lease goes to a proxy that cannot be found, and Chromium itself can look up no name.
    "--proxy-server=socks5://nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    // The headless shell knows it only by this name.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--site-per-process",
    "--deny-permission-prompts",
];

const QUIET: &[&str] = &[
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-field-trial-config",
    "--disable-sync",
    "--metrics-recording-only",
];

/// No tab is in the background when an agent drives it, and nobody is there to answer a prompt.
const STEADY: &[&str] = &[
    "--allow-pre-commit-input",
    "--disable-back-forward-cache",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-hang-monitor",
    "--disable-prompt-on-repost",
    "--disable-renderer-backgrounding",
];

/// Its windows fill the screen, so that no toolbar is drawn. The screen is the size of a lease's default viewport.
const HEADLESS: &[&str] = &[
    "--headless",
    "--screen-info={1280x720}",
    "--window-size=1280,720",
    // Without it, each such window says for five seconds how to leave it.
    "--kiosk",
];

const HEADED: &[&str] = &["--window-size=1280,800"];

const BLINK_SETTINGS: &[&str] = &[
    // Selected text goes to a buffer that all contexts share, and the middle button would paste it.
    "selectionClipboardBufferAvailable=false",
    "middleClickPasteAllowed=false",
    // With no mouse on the host, pages would switch off what they show on hover.
    "availableHoverTypes=2",
    "primaryHoverType=2",
    "availablePointerTypes=4",
    "primaryPointerType=4",
];

const ENABLED_FEATURES: &[&str] = &[
    // A network process that was started again would have forgotten each context's proxy, and strand its leases.
    "NetworkServiceInProcess2",
    // A screenshot waits for one new frame, where it would wait for one to be shown and then for another.
    "CDPScreenshotNewSurface",
];

const DISABLED_FEATURES: &[&str] = &[
    // These send multicast.
    "DialMediaRouteProvider",
    "MediaRouter",
    "WebRtcHideLocalIpsWithMdns",
    // These call Google from inside a context, or try a port that the page did not ask for.
    "AutofillServerCommunication",
    "HttpsUpgrades",
    "OptimizationHints",
    "Translate",
    // This holds back input until a new page has painted.
    "PaintHolding",
    // After each click or key, this holds back the page's tasks, a form's submission among them, until the next frame.
    "DeferRendererTasksAfterInput",
    // With these, a lease's first navigation starts a process, and drops the frame that was made ready for it.
    "RenderDocument",
    "SpareRendererForSitePerProcess",
    // Every window would load a toolbar that nobody sees, at several times the cost of its page.
    "InitialWebUI",
    "PreloadTopChromeWebUI",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
    "WebUIReloadButton",
    "WebUIToolbar",
];

pub fn flags(profile: &Path, headed: bool) -> Vec<OsString> {
    let windows = if headed { HEADED } else { HEADLESS };
    let mut flags: Vec<OsString> =
        [BASICS, windows, BOUNDARY, QUIET, STEADY].concat().into_iter().map(Into::into).collect();
    // A page in a window that fills the screen would take itself for an installed app.
    let display_mode = if headed { "" } else { ",displayModeOverride=1" };
    flags.push(format!("--blink-settings={}{display_mode}", BLINK_SETTINGS.join(",")).into());
    flags.push(format!("--enable-features={}", ENABLED_FEATURES.join(",")).into());
    flags.push(format!("--disable-features={}", DISABLED_FEATURES.join(",")).into());
    flags.push(["--user-data-dir=".as_ref(), profile.as_os_str()].into_iter().collect());
    // Chromium's sandbox refuses to start as root.
    if rustix::process::geteuid().is_root() {
        flags.push("--no-sandbox".into());
    }
    flags
}
