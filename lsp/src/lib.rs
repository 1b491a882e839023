//! A language server for Quint and TLA+.
//!
//! It runs the front ends' static checks and nothing else. It does not depend on the evaluator, so opening a spec
//! cannot run it.

mod client;
mod completion;
mod diagnostics;
mod document;
mod features;
mod fixes;
mod positions;
mod references;
mod server;
mod signature;
#[cfg(test)]
mod tests;
mod transport;
mod uri;
mod workspace;

use std::io;
use std::path::PathBuf;

use lsp_server::Connection;

/// The front ends recurse as deep as a spec nests. Only the pages that they touch are ever committed.
const STACK_BYTES: usize = 256 << 20;

/// Serves one editor over standard input and output, until it sends `exit` or closes the input.
///
/// `library` holds folders to search for TLA+ modules. As the protocol asks, `exit` before `shutdown` is an error.
pub fn serve(library: Vec<PathBuf>) -> io::Result<()> {
    let (connection, Connection { sender, receiver }) = Connection::memory();
    // Never joined: it may be waiting for input that will not come.
    std::thread::Builder::new().spawn(move || transport::read_all(|message| sender.send(message).is_ok()))?;
    let server = spawn(connection, library)?;
    receiver.iter().try_for_each(|message| message.write(&mut io::stdout().lock()))?;
    server.join().map_err(|_| io::Error::other("the language server stopped unexpectedly"))?
}

fn spawn(connection: Connection, library: Vec<PathBuf>) -> io::Result<std::thread::JoinHandle<io::Result<()>>> {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || server::run(&connection, library))
}
