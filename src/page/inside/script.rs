//! The scripts that run inside a page, joined at run time so that the crate needs no bundler.

use std::sync::LazyLock;

macro_rules! modules {
    ($($name:literal),+) => { [$(include_str!(concat!("script/", $name, ".js"))),+] };
}

/// For an isolated world of every document. It defines `oyster` there.
pub fn script() -> &'static str {
    // They end up in one scope, so their top-level names differ, and each comes after those that it needs to start.
    static SCRIPT: LazyLock<String> = LazyLock::new(|| {
        join(&modules!(
            "dom",
            "refs",
            "visibility",
            "roles",
            "names",
            "things",
            "unseen",
            "pieces",
            "layout",
            "order",
            "signs",
            "look",
            "html",
            "aim",
            "secrets",
            "selectors",
            "cover",
            "delivery",
            "guard",
            "fields",
            "entering",
            "files",
            "clipboard",
            "activity",
            "person",
            "main"
        ))
    });
    &SCRIPT
}

/// For the page's own world of every document.
pub fn probe() -> &'static str {
    static PROBE: LazyLock<String> = LazyLock::new(|| join(&modules!("probe")));
    &PROBE
}

/// Makes one classic script of ES modules that use only named imports and `export` declarations.
fn join(modules: &[&str]) -> String {
    let mut script = String::from("(() => {'use strict';\n");
    let mut in_import = false;
    for line in modules.iter().flat_map(|module| module.lines()).map(str::trim) {
        if in_import || line.starts_with("import ") {
            in_import = !line.ends_with(';');
        } else if !line.is_empty() && !is_comment(line) {
            script.push_str(line.trim_prefix("export "));
            script.push('\n');
        }
    }
    script + "})()"
}

/// Every document parses the script anew, and a third of it would be comments.
fn is_comment(line: &str) -> bool {
    let is_within_block = line == "*" || line.starts_with("* ") || line == "*/";
    line.starts_with("//") || is_within_block || line == "/**" || (line.starts_with("/**") && line.ends_with("*/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_lose_their_imports_exports_and_comments() {
        let module = "// Why.\nimport {\n  a,\n} from './a.js';\nimport { c } from './c.js';\n\n/**\n * B.\n */\n/** C. */\nexport const b = a + c;";
        assert_eq!(join(&[module]), "(() => {'use strict';\nconst b = a + c;\n})()");
    }
}
