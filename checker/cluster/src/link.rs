//! The connection between two processes, as timely sees it.
//!
//! timely waits for ever on a silent socket, and panics on a broken one. So it gets a stream that never fails:
//! one that passes on whole frames only, and ends in good order after telling of its loss.

use std::io::{self, Cursor, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::Sender;
use std::time::Duration;

use timely::communication::allocator::zero_copy::stream::Stream;
use timely::communication::networking::MessageHeader;

/// The header that ends a stream.
const END: MessageHeader =
    MessageHeader { channel: 0, source: 0, target_lower: 0, target_upper: 0, length: 0, seqno: 0 };

/// How a connection ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    Closed,
    Silent,
    Garbled,
}

pub(crate) struct Link {
    socket: TcpStream,
    /// Of every frame that comes in, but for its channel, length and number.
    header: MessageHeader,
    frame: Cursor<Vec<u8>>,
    is_over: bool,
    /// Is told of the loss once all that came before has been passed on.
    lost: Sender<(usize, Loss)>,
}

impl Link {
    pub fn new(
        socket: TcpStream,
        (peer, own): (usize, usize),
        patience: Duration,
        lost: Sender<(usize, Loss)>,
    ) -> io::Result<Self> {
        socket.set_nonblocking(false)?;
        socket.set_read_timeout(Some(patience))?;
        let header = MessageHeader { source: peer, target_lower: own, target_upper: own + 1, ..END };
        Ok(Self { socket, header, frame: Cursor::default(), is_over: false, lost })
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
        let header =
            MessageHeader::try_read(frame).map(|header| MessageHeader { channel: 0, length: 0, seqno: 0, ..header });
        if header == Some(self.header) { Ok(()) } else { Err(Loss::Garbled) }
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
                _ = self.lost.send((self.header.source, loss));
                (frame, self.is_over) = (Vec::new(), true);
                END.write_to(&mut frame)?;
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
        Ok(Self { socket: self.socket.try_clone()?, frame: Cursor::default(), lost: self.lost.clone(), ..*self })
    }

    /// It is always blocking, which is all that timely asks for.
    fn set_nonblocking(&self, _: bool) -> io::Result<()> {
        Ok(())
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.socket.shutdown(how).or(Ok(()))
    }
}
