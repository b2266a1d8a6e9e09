//! Imports point down the table in `docs/architecture.md`, never up.

#![allow(clippy::unwrap_used, reason = "all of this is a test")]

use std::fs;
use std::path::{Path, PathBuf};

/// The modules in each row of the table, from the top.
fn layers() -> Vec<Vec<String>> {
    let rows = include_str!("../docs/architecture.md").lines().skip_while(|line| !line.contains("Under `src/`"));
    let first_cell = |row: &str| row.split('|').nth(1).unwrap().replace(['`', ' '], "");
    let rows = rows.skip(2).take_while(|line| line.starts_with('|'));
    rows.map(|row| first_cell(row).split(',').map(String::from).collect()).collect()
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

#[test]
fn imports_point_down() {
    let (layers, root) = (layers(), Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let depth = |module: &str| layers.iter().position(|layer| layer.iter().any(|name| name == module));
    for file in sources(&root).iter().filter(|file| file.parent() != Some(&root)) {
        let module = file.strip_prefix(&root).unwrap().iter().next().unwrap().to_str().unwrap();
        assert!(depth(module).is_some(), "`{module}` is not in the table");
        for path in fs::read_to_string(file).unwrap().split("crate::").skip(1) {
            let used = path.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap();
            assert!(used == module || depth(used) > depth(module), "{} uses `{used}`", file.display());
        }
    }
}
