//! Connecting every process to every other, and confirming that they are about to do the same search.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use hmac::{Hmac, Mac};
use sha2::Sha256;

/// Processes of one release may still differ in how they talk.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "/4");
const PROOF_BYTES: usize = 32;
const MAGIC: [u8; 16] = *b"primed cluster\n\0";
/// The greeting keeps this size and its first two fields in every version.
const GREETING_BYTES: usize = 128;
const RETRY: Duration = Duration::from_millis(10);
/// A caller that says nothing for this long is dropped.
const LONGEST_CALL: Duration = Duration::from_secs(60);
const LONGEST_DIAL: Duration = Duration::from_secs(1);

/// The processes of a search, and which of them this one is.
#[derive(Clone, Debug)]
pub struct Membership {
    pub addresses: Vec<SocketAddr>,
    pub process: usize,
    /// How long another process may be absent or silent.
    pub patience: Duration,
    pub secret: Secret,
}

/// What a process must know to join. It is never sent.
#[derive(Clone, Default)]
pub struct Secret(pub String);

impl std::fmt::Debug for Secret {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("Secret(..)")
    }
}

impl Secret {
    /// Each greeting has a number that was never used before, so a proof serves once, and in one direction.
    fn proof(&self, sender: &[u8], receiver: &[u8]) -> io::Result<Hmac<Sha256>> {
        let proof = Hmac::<Sha256>::new_from_slice(self.0.as_bytes()).map_err(|_| io::ErrorKind::InvalidInput)?;
        Ok(proof.chain_update(sender).chain_update(receiver))
    }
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
    /// With whether somebody called who had another secret.
    Absent(Vec<usize>, bool),
    Differs(usize, Difference),
    Interrupted,
}

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
struct Greeting<'a> {
    magic: [u8; 16],
    version: &'a str,
    model: [u8; 32],
    processes: usize,
    process: usize,
    nonce: [u8; 16],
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

/// A connection that is not to be trusted yet. Each side sends its greeting, and then its proof of the secret.
struct Caller {
    socket: TcpStream,
    /// Whom this process meant to reach, if it made the call.
    dialled: Option<usize>,
    since: Instant,
    own: [u8; GREETING_BYTES],
    theirs: Option<[u8; GREETING_BYTES]>,
}

impl Caller {
    fn greet(mut socket: TcpStream, dialled: Option<usize>, mut greeting: Greeting) -> io::Result<Self> {
        // Dialling a local port on which nobody listens can connect a socket to itself.
        if socket.local_addr()? == socket.peer_addr()? {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        let mut own = [0; GREETING_BYTES];
        getrandom::fill(&mut greeting.nonce).map_err(|_| io::ErrorKind::Unsupported)?;
        postcard::to_slice(&greeting, &mut own).map_err(io::Error::other)?;
        socket.set_nodelay(true)?;
        socket.write_all(&own)?;
        socket.set_nonblocking(true)?;
        Ok(Self { socket, dialled, since: Instant::now(), own, theirs: None })
    }

    /// So many bytes, once they have all come.
    fn take<const N: usize>(&mut self) -> io::Result<Option<[u8; N]>> {
        let mut bytes = [0; N];
        match self.socket.peek(&mut bytes) {
            Ok(0) => Err(io::ErrorKind::UnexpectedEof.into()),
            Ok(count) if count == N => self.socket.read_exact(&mut bytes).map(|()| Some(bytes)),
            Err(error) if error.kind() != io::ErrorKind::WouldBlock => Err(error),
            _ => Ok(None),
        }
    }

    /// Its greeting, once that can be believed. Without a secret, that of another version is, which may have no proof.
    fn greeting(&mut self, secret: &Secret) -> io::Result<Option<[u8; GREETING_BYTES]>> {
        if self.theirs.is_none() {
            let Some(theirs) = self.take()? else { return Ok(None) };
            let other = postcard::from_bytes::<Greeting>(&theirs).ok().filter(|other| other.magic == MAGIC);
            // Whoever sends a process its own greeting could do the same with its proof.
            let other = other.filter(|_| theirs != self.own).ok_or(io::ErrorKind::InvalidData)?;
            if other.version != VERSION && secret.0.is_empty() {
                return Ok(Some(theirs));
            }
            self.socket.write_all(&secret.proof(&self.own, &theirs)?.finalize().into_bytes())?;
            self.theirs = Some(theirs);
        }
        let Some((proof, theirs)) = self.take::<PROOF_BYTES>()?.zip(self.theirs) else { return Ok(None) };
        secret.proof(&theirs, &self.own)?.verify_slice(&proof).map_err(|_| io::ErrorKind::PermissionDenied)?;
        Ok(Some(theirs))
    }
}

fn has_hung_up(socket: &TcpStream) -> bool {
    socket.peek(&mut [0]).map_or_else(|error| error.kind() != io::ErrorKind::WouldBlock, |count| count == 0)
}

/// A socket to each other process. Each dials those before it.
pub(crate) fn connect(
    Membership { addresses, process, patience, secret }: &Membership,
    model: [u8; 32],
    interrupt: &AtomicBool,
) -> Result<Vec<Option<TcpStream>>, JoinError> {
    let (process, processes, started) = (*process, addresses.len(), Instant::now());
    let own = Greeting { magic: MAGIC, version: VERSION, model, processes, process, nonce: [0; 16] };
    let address = addresses.get(process).ok_or(JoinError::Listen(io::ErrorKind::AddrNotAvailable.into()))?;
    let listener = TcpListener::bind(address).map_err(JoinError::Listen)?;
    listener.set_nonblocking(true).map_err(JoinError::Listen)?;

    let mut sockets: Vec<Option<TcpStream>> = addresses.iter().map(|_| None).collect();
    let (mut callers, mut has_refused): (Vec<Caller>, _) = (Vec::new(), false);
    // It is reported only once all have met, so that every process hears of it.
    let mut difference = None;
    loop {
        let absent: Vec<usize> = (0..processes).filter(|peer| *peer != process && sockets[*peer].is_none()).collect();
        if absent.is_empty() {
            return difference.map_or(Ok(sockets), Err);
        } else if interrupt.load(Ordering::Relaxed) {
            return Err(JoinError::Interrupted);
        } else if started.elapsed() >= *patience {
            return Err(difference.unwrap_or(JoinError::Absent(absent, has_refused)));
        }
        for peer in absent.into_iter().filter(|peer| *peer < process) {
            if callers.iter().all(|caller| caller.dialled != Some(peer)) {
                let wait = patience.saturating_sub(started.elapsed()).min(LONGEST_DIAL);
                let socket = TcpStream::connect_timeout(&addresses[peer], wait);
                callers.extend(socket.and_then(|socket| Caller::greet(socket, Some(peer), own)));
            }
        }
        let accepted = listener.incoming().map_while(Result::ok);
        callers.extend(accepted.flat_map(|socket| Caller::greet(socket, None, own)));
        std::thread::sleep(RETRY);
        // A process that has gone may start again. One that has found a difference will not.
        sockets.iter_mut().for_each(|slot| drop(slot.take_if(|socket| difference.is_none() && has_hung_up(socket))));
        for mut caller in std::mem::take(&mut callers) {
            let greeting = caller.greeting(secret);
            has_refused |= greeting.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied);
            let Ok(bytes) = greeting else { continue };
            let Some(other) = bytes.as_ref().and_then(|bytes| postcard::from_bytes::<Greeting>(bytes).ok()) else {
                callers.extend((caller.since.elapsed() < LONGEST_CALL).then_some(caller));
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
