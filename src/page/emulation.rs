//! Making every page of a lease see the same screen, language and clock.

use serde_json::json;

use crate::cdp::Session;
use crate::operation::PageOptions;

/// For a tab's own session. Frames take their size from it.
pub fn screen(session: &Session, options: &PageOptions) {
    let viewport = options.viewport.unwrap_or_default();
    let (width, height) = (viewport.width, viewport.height);
    let metrics = json!({
        "width": width, "height": height, "screenWidth": width, "screenHeight": height,
        "deviceScaleFactor": 1, "mobile": false,
    });
    session.tell("Emulation.setDeviceMetricsOverride", metrics);
}

/// For the session of every process that holds a frame.
pub fn surroundings(session: &Session, options: &PageOptions) {
    // Keeps a tab in the background visible and focused, so that its timers and animation frames run.
    session.tell("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
    if let Some(locale) = options.language_tag() {
        session.tell("Emulation.setLocaleOverride", json!({"locale": locale}));
        session.tell("Emulation.setUserAgentOverride", json!({"userAgent": "", "acceptLanguage": locale}));
    }
    if let Some(zone) = options.zone_name() {
        session.tell("Emulation.setTimezoneOverride", json!({"timezoneId": zone}));
    }
    if let Some(scheme) = options.color_scheme {
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        session.tell("Emulation.setEmulatedMedia", json!({"features": features}));
    }
}
