//! Moving a site's bytes to its page, until the site has no more.

use std::io;

use tokio::io::{AsyncReadExt, BufReader, copy_buf};
use tokio::net::tcp::{ReadHalf, WriteHalf};

const BUFFER_BYTES: usize = 256 << 10;
/// Past this, Linux moves the rest by itself. That takes a pipe, and a user may have only so many.
const COPIED_BYTES: u64 = if cfg!(target_os = "linux") { 4 << 20 } else { u64::MAX };

pub async fn pass(site: &mut ReadHalf<'_>, page: &mut WriteHalf<'_>) -> io::Result<()> {
    let mut start = BufReader::with_capacity(BUFFER_BYTES, site.take(COPIED_BYTES));
    if copy_buf(&mut start, page).await? == COPIED_BYTES {
        drop(start);
        #[cfg(target_os = "linux")]
        splice(site.as_ref(), page.as_ref()).await?;
    }
    Ok(())
}

#[cfg(target_os = "linux")]
async fn splice(site: &tokio::net::TcpStream, page: &tokio::net::TcpStream) -> io::Result<()> {
    use rustix::pipe::{SpliceFlags, fcntl_setpipe_size, splice};
    use tokio::io::Interest;

    let (outlet, inlet) = io::pipe()?;
    // A small pipe is only slower.
    let _ = fcntl_setpipe_size(&inlet, BUFFER_BYTES);
    let flags = SpliceFlags::NONBLOCK;
    loop {
        let fill = || Ok(splice(site, None, &inlet, None, BUFFER_BYTES, flags)?);
        let mut held = site.async_io(Interest::READABLE, fill).await?;
        if held == 0 {
            return Ok(());
        }
        while held > 0 {
            held -= page.async_io(Interest::WRITABLE, || Ok(splice(&outlet, None, page, None, held, flags)?)).await?;
        }
    }
}
