//! What travels between two processes, and the connection as timely sees it.
//!
//! timely waits for ever on a silent socket, and panics on a broken one. So it gets a stream that never fails:
//! one that passes on whole frames only, and tells of its own end in a last letter.

use std::io::{self, Cursor, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::Duration;

use timely::bytes::arc::Bytes;
use timely::communication::Bytesable;
use timely::communication::allocator::zero_copy::stream::Stream;
use timely::communication::networking::MessageHeader;

pub(crate) const CHANNEL: usize = 0;
/// The header that ends a stream.
const END: MessageHeader =
    MessageHeader { channel: CHANNEL, source: 0, target_lower: 0, target_upper: 0, length: 0, seqno: 0 };

/// How a connection ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Loss {
    Closed,
    Silent,
    Garbled,
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Subject {
    Parcel,
    /// The sender is still there.
    Pulse,
    /// The sender was interrupted.
    Failure,
    Farewell,
    Lost(Loss),
}

/// On the wire, its sender and subject and then its body.
pub(crate) struct Letter {
    pub from: usize,
    pub subject: Subject,
    pub body: Vec<u8>,
}

impl Letter {
    fn head(&self) -> Vec<u8> {
        postcard::to_stdvec(&(self.from, self.subject)).unwrap_or_default()
    }

    fn open(bytes: &[u8]) -> Option<((usize, Subject), &[u8])> {
        postcard::take_from_bytes(bytes).ok()
    }
}

impl Bytesable for Letter {
    fn from_bytes(bytes: Bytes) -> Self {
        // The link has opened it once already.
        let ((from, subject), body) = Self::open(&bytes).unwrap_or(((0, Subject::Lost(Loss::Garbled)), &[]));
        Self { from, subject, body: body.to_vec() }
    }

    fn length_in_bytes(&self) -> usize {
        self.head().len() + self.body.len()
    }

    fn into_bytes<W: Write>(&self, writer: &mut W) {
        // The writer is a buffer of the length asked for.
        drop(writer.write_all(&self.head()).and_then(|()| writer.write_all(&self.body)));
    }
}

pub(crate) struct Link {
    socket: TcpStream,
    /// Of every frame that comes in, but for its length and number.
    header: MessageHeader,
    frame: Cursor<Vec<u8>>,
    is_over: bool,
}

impl Link {
    pub fn new(socket: TcpStream, peer: usize, own: usize, patience: Duration) -> io::Result<Self> {
        socket.set_nonblocking(false)?;
        socket.set_read_timeout(Some(patience))?;
        let header = MessageHeader { source: peer, target_lower: own, target_upper: own + 1, ..END };
        Ok(Self { socket, header, frame: Cursor::default(), is_over: false })
    }

    fn read_more(&self, count: u64, frame: &mut Vec<u8>) -> Result<(), Loss> {
        match (&self.socket).take(count).read_to_end(frame).map_err(|error| error.kind()) {
            Ok(read) if read as u64 == count => Ok(()),
            Err(io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => Err(Loss::Silent),
            _ => Err(Loss::Closed),
        }
    }

    fn read_frame(&self, frame: &mut Vec<u8>) -> Result<(), Loss> {
        const LENGTH_FIELD: usize = 4;
        self.read_more(END.header_bytes() as u64, frame)?;
        match u64::from_be_bytes(frame.as_chunks().0[LENGTH_FIELD]) {
            0 => return Err(Loss::Closed),
            length => self.read_more(length, frame)?,
        }
        let header = MessageHeader::try_read(frame).map(|header| MessageHeader { length: 0, seqno: 0, ..header });
        let sender = Letter::open(&frame[END.header_bytes()..]).map(|((from, _), _)| from);
        if header == Some(self.header) && sender == Some(self.header.source) { Ok(()) } else { Err(Loss::Garbled) }
    }

    fn last_frames(&self, loss: Loss) -> io::Result<Vec<u8>> {
        let letter = Letter { from: self.header.source, subject: Subject::Lost(loss), body: Vec::new() };
        let mut frames = Vec::new();
        MessageHeader { length: letter.length_in_bytes(), ..self.header }.write_to(&mut frames)?;
        letter.into_bytes(&mut frames);
        END.write_to(&mut frames)?;
        Ok(frames)
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.is_over && self.frame.position() == self.frame.get_ref().len() as u64 {
            let mut frame = std::mem::take(&mut self.frame).into_inner();
            frame.clear();
            if let Err(loss) = self.read_frame(&mut frame) {
                // This also frees a writer that waits for a frozen peer.
                drop(self.socket.shutdown(Shutdown::Both));
                (frame, self.is_over) = (self.last_frames(loss)?, true);
            }
            self.frame = Cursor::new(frame);
        }
        self.frame.read(buffer)
    }
}

impl Write for Link {
    /// After a failure the bytes go nowhere, and the reading side reports the loss.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.is_over = self.is_over || self.socket.write_all(bytes).is_err();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self { socket: self.socket.try_clone()?, frame: Cursor::default(), ..*self })
    }

    /// It is always blocking, which is all that timely asks for.
    fn set_nonblocking(&self, _: bool) -> io::Result<()> {
        Ok(())
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.socket.shutdown(how).or(Ok(()))
    }
}
