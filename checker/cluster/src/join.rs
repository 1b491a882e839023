//! Connecting every process to every other, and confirming that they are about to do the same search.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const MAGIC: [u8; 16] = *b"primed cluster\n\0";
/// The greeting keeps this size and its first two fields in every version.
const GREETING_BYTES: usize = 128;
const RETRY: Duration = Duration::from_millis(10);
const LONGEST_DIAL: Duration = Duration::from_secs(1);

/// The processes of a search, and which of them this one is.
#[derive(Clone, Debug)]
pub struct Membership {
    pub addresses: Vec<SocketAddr>,
    pub process: usize,
    /// How long another process may be absent or silent.
    pub patience: Duration,
}

#[derive(Clone, Copy, Debug)]
pub enum Difference {
    Version,
    Model,
    /// The number of processes, or which of them has which address.
    Hosts,
}

#[derive(Debug)]
pub enum JoinError {
    Listen(io::Error),
    Io(io::Error),
    Absent(Vec<usize>),
    Differs(usize, Difference),
    Interrupted,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Greeting<'a> {
    magic: [u8; 16],
    version: &'a str,
    model: [u8; 32],
    processes: usize,
    process: usize,
}

impl Greeting<'_> {
    fn difference(&self, other: &Greeting) -> Option<Difference> {
        if self.version != other.version {
            Some(Difference::Version)
        } else if self.processes != other.processes || self.process == other.process {
            Some(Difference::Hosts)
        } else {
            (self.model != other.model).then_some(Difference::Model)
        }
    }
}

/// A connection whose greeting has not come yet.
struct Caller {
    socket: TcpStream,
    /// Whom this process meant to reach, if it made the call.
    dialled: Option<usize>,
}

impl Caller {
    fn greet(mut socket: TcpStream, dialled: Option<usize>, greeting: &[u8]) -> io::Result<Self> {
        // Dialling a local port on which nobody listens can connect a socket to itself.
        if socket.local_addr()? == socket.peer_addr()? {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        socket.set_nodelay(true)?;
        socket.write_all(greeting)?;
        socket.set_nonblocking(true)?;
        Ok(Self { socket, dialled })
    }

    fn greeting(&mut self) -> io::Result<Option<[u8; GREETING_BYTES]>> {
        let mut bytes = [0; GREETING_BYTES];
        match self.socket.peek(&mut bytes) {
            Ok(0) => Err(io::ErrorKind::UnexpectedEof.into()),
            Ok(GREETING_BYTES) => self.socket.read_exact(&mut bytes).map(|()| Some(bytes)),
            Err(error) if error.kind() != io::ErrorKind::WouldBlock => Err(error),
            _ => Ok(None),
        }
    }
}

/// A socket to each other process. Each dials those before it.
pub(crate) fn connect(
    Membership { addresses, process, patience }: &Membership,
    model: [u8; 32],
    interrupt: &AtomicBool,
) -> Result<Vec<Option<TcpStream>>, JoinError> {
    let (process, processes, started) = (*process, addresses.len(), Instant::now());
    let own = Greeting { magic: MAGIC, version: env!("CARGO_PKG_VERSION"), model, processes, process };
    let mut greeting = [0; GREETING_BYTES];
    postcard::to_slice(&own, &mut greeting).map_err(|error| JoinError::Io(io::Error::other(error)))?;
    let address = addresses.get(process).ok_or(JoinError::Listen(io::ErrorKind::AddrNotAvailable.into()))?;
    let listener = TcpListener::bind(address).map_err(JoinError::Listen)?;
    listener.set_nonblocking(true).map_err(JoinError::Listen)?;

    let mut sockets: Vec<Option<TcpStream>> = addresses.iter().map(|_| None).collect();
    let mut callers: Vec<Caller> = Vec::new();
    // It is reported only once all have met, so that every process hears of it.
    let mut difference = None;
    loop {
        let absent: Vec<usize> = (0..processes).filter(|peer| *peer != process && sockets[*peer].is_none()).collect();
        if absent.is_empty() {
            return difference.map_or(Ok(sockets), Err);
        } else if interrupt.load(Ordering::Relaxed) {
            return Err(JoinError::Interrupted);
        } else if started.elapsed() >= *patience {
            return Err(difference.unwrap_or(JoinError::Absent(absent)));
        }
        for peer in absent.into_iter().filter(|peer| *peer < process) {
            if callers.iter().all(|caller| caller.dialled != Some(peer)) {
                let wait = patience.saturating_sub(started.elapsed()).min(LONGEST_DIAL);
                let socket = TcpStream::connect_timeout(&addresses[peer], wait);
                callers.extend(socket.and_then(|socket| Caller::greet(socket, Some(peer), &greeting)));
            }
        }
        let accepted = listener.incoming().map_while(Result::ok);
        callers.extend(accepted.flat_map(|socket| Caller::greet(socket, None, &greeting)));
        std::thread::sleep(RETRY);
        for mut caller in std::mem::take(&mut callers) {
            let Ok(bytes) = caller.greeting() else { continue };
            let Some(bytes) = bytes else {
                callers.push(caller);
                continue;
            };
            let Some(other) = postcard::from_bytes::<Greeting>(&bytes).ok().filter(|other| other.magic == MAGIC) else {
                continue;
            };
            let peer = caller.dialled.unwrap_or(other.process);
            let is_expected = peer == other.process && sockets.get(peer).is_some_and(Option::is_none);
            let differs = own.difference(&other).or((!is_expected).then_some(Difference::Hosts));
            difference = difference.or(differs.map(|differs| JoinError::Differs(peer, differs)));
            if let Some(slot) = sockets.get_mut(peer) {
                *slot = Some(caller.socket);
            }
        }
    }
}
