//! A solver in another process, spoken to in SMT-LIB.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use crate::Unknown;

/// Both pipes have a thread, so that a solver which neither reads nor answers cannot hold up an interrupt.
pub struct Process {
    pub name: String,
    child: Child,
    requests: Sender<String>,
    replies: Receiver<String>,
    interrupt: Arc<AtomicBool>,
}

impl Drop for Process {
    fn drop(&mut self) {
        // It fails only if the process has ended already.
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

impl Process {
    /// A program is taken for cvc5 if its name says so, and otherwise for z3.
    pub fn is_cvc5(program: &Path) -> bool {
        program.file_stem().is_some_and(|name| name.to_string_lossy().contains("cvc"))
    }

    pub fn start(program: &Path, memory: usize, interrupt: Arc<AtomicBool>) -> io::Result<Self> {
        let name = program.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut command = Command::new(program);
        match Self::is_cvc5(program) {
            true => command.args(["--lang=smt2", "--incremental"]),
            false => command.args(["-in", "-smt2", &format!("-memory:{}", (memory >> 20).max(1))]),
        };
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let ((requests, to_write), (read, replies)) = (mpsc::channel::<String>(), mpsc::channel());
        let process = Self { name, child, requests, replies, interrupt };
        let (mut input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        std::thread::Builder::new()
            .spawn(move || to_write.iter().try_for_each(|text| input.write_all(text.as_bytes())))?;
        std::thread::Builder::new()
            .spawn(move || BufReader::new(output).lines().map_while(Result::ok).all(|line| read.send(line).is_ok()))?;
        Ok(process)
    }

    /// A solver that has gone is noticed when it does not reply.
    pub fn send(&self, text: String) {
        drop(self.requests.send(text));
    }

    pub fn failure(&self, what: &str) -> Unknown {
        Unknown::Failed(format!("{} {what}", self.name))
    }

    /// One word, or one list with all its lines. After an error, a later reply might belong to an earlier question.
    pub fn reply(&self, patience: Option<Duration>) -> Result<String, Unknown> {
        let (mut reply, mut open, started) = (String::new(), 0, Instant::now());
        while reply.trim().is_empty() || open > 0 {
            let line = self.replies.recv_timeout(Duration::from_millis(10));
            match line {
                _ if self.interrupt.load(Ordering::Relaxed) => return Err(Unknown::Interrupted),
                Ok(line) => {
                    open += line.matches('(').count() as isize - line.matches(')').count() as isize;
                    reply = reply + &line + " ";
                }
                Err(RecvTimeoutError::Disconnected) => return Err(self.failure("ended without an answer")),
                Err(_) if patience.is_some_and(|most| started.elapsed() > most) => {
                    return Err(self.failure("ran out of time"));
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        Ok(reply.trim().to_owned())
    }
}
