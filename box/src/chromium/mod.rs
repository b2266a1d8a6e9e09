//! The Chromium process. Its debugger is a pair of pipes, so there is no port for anyone else to find.

mod flags;
pub mod pipe;

use std::env;
use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};
use command_fds::{CommandFdExt, FdMapping};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::process::{Child, ChildStderr, Command};
use tokio::task::{JoinHandle, spawn_local};

/// Runs when its stdin closes, which the kernel sees to however the box ends. A hung Chromium would not notice
/// its own pipe closing, and nothing else would remove the profile.
const REAPER: &str =
    r#"trap '' HUP INT TERM; read -r _; kill -s KILL -- "-$1"; rm -rf "$2" || { sleep 1; rm -rf "$2"; }"#;

const LAST_WORDS_BYTES: usize = 2_048;

/// With real windows, a page could otherwise open the host's print and file dialogs, and wait on them for good. Nobody
/// is there to want suggestions, saved passwords or spelling marks, and each costs time on every form.
const PREFERENCES: [(&str, &str); 2] = [
    (
        "Default/Preferences",
        r#"{
            "printing": {"enabled": false},
            "autofill": {"profile_enabled": false, "credit_card_enabled": false},
            "credentials_enable_service": false,
            "browser": {"enable_spellchecking": false}
        }"#,
    ),
    ("Local State", r#"{"select_file_dialogs": {"allowed": false}}"#),
];

pub struct Launch {
    pub executable: PathBuf,
    pub headed: bool,
}

pub struct Process {
    chromium: Child,
    reaper: Child,
    last_words: JoinHandle<String>,
}

impl Process {
    pub fn spawn(Launch { executable, headed }: &Launch) -> Result<(Self, Sender, Receiver)> {
        let profile = tempfile::Builder::new().prefix("oyster-box-").tempdir().context("cannot make a profile")?;
        write_preferences(profile.path()).context("cannot prepare the profile")?;
        let (their_input, commands) = std::io::pipe()?;
        let (messages, their_output) = std::io::pipe()?;
        let mut chromium = Command::new(locate(executable)?)
            .args(flags::flags(profile.path(), *headed))
            .env_clear()
            .envs(env::vars_os().filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"OYSTER_")))
            // Temporary files go with the profile. The path is relative because a socket's may be only 108 bytes.
            .current_dir(profile.path())
            .env("TMPDIR", ".")
            .env("BREAKPAD_DUMP_LOCATION", profile.path())
            .env("PATH", path_without_openers(profile.path()).context("cannot prepare the profile")?)
            .env("DBUS_SESSION_BUS_ADDRESS", "disabled:")
            .fd_mappings(vec![
                FdMapping { parent_fd: their_input.into(), child_fd: 3 },
                FdMapping { parent_fd: their_output.into(), child_fd: 4 },
            ])?
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .process_group(0)
            .kill_on_drop(true)
            .spawn()
            .with_context(|| format!("cannot run {} (CHROME_PATH)", executable.display()))?;
        let reaper = Command::new("/bin/sh")
            .args(["-c", REAPER, "oyster-box-reaper", &chromium.id().context("Chromium has no id")?.to_string()])
            .arg(profile.keep())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .context("cannot run /bin/sh")?;
        let last_words = spawn_local(last_words(chromium.stderr.take().context("Chromium has no stderr")?));
        let commands = Sender::from_owned_fd(OwnedFd::from(commands))?;
        let messages = Receiver::from_owned_fd(OwnedFd::from(messages))?;
        Ok((Self { chromium, reaper, last_words }, commands, messages))
    }

    /// Ends Chromium with all its children. Gives the end of its stderr, which can hold URLs once it has had pages.
    pub async fn end(mut self) -> JoinHandle<String> {
        // Waiting closes the reaper's stdin. Chromium is collected afterwards, so that its id cannot have been reused.
        let _ = self.reaper.wait().await;
        let _ = self.chromium.kill().await;
        self.last_words
    }
}

/// A bare name is left for `PATH`; a relative path must survive the change of directory.
fn locate(executable: &Path) -> std::io::Result<PathBuf> {
    if executable.components().count() > 1 { std::path::absolute(executable) } else { Ok(executable.into()) }
}

fn write_preferences(profile: &Path) -> std::io::Result<()> {
    std::fs::create_dir(profile.join("Default"))?;
    PREFERENCES.iter().try_for_each(|(file, json)| std::fs::write(profile.join(file), json))
}

/// Without asking anyone, Chromium hands a `mailto:` link to the host's mail program, which no proxy guards.
fn path_without_openers(profile: &Path) -> Result<OsString> {
    let stubs = profile.join("bin");
    std::fs::create_dir(&stubs)?;
    for opener in ["xdg-email", "xdg-open"] {
        std::os::unix::fs::symlink("/usr/bin/true", stubs.join(opener))?;
    }
    let inherited = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    Ok(env::join_paths([stubs].into_iter().chain(env::split_paths(&inherited)))?)
}

async fn last_words(mut stderr: ChildStderr) -> String {
    let mut tail = Vec::with_capacity(2 * LAST_WORDS_BYTES);
    while let Ok(1..) = stderr.read_buf(&mut tail).await {
        tail.drain(..tail.len().saturating_sub(LAST_WORDS_BYTES));
    }
    String::from_utf8_lossy(&tail).trim().into()
}
