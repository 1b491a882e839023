//! Saving a search and taking it up again. `docs/formats.md` describes the file.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use primed_system::Rows;

use crate::Search;
use crate::arena::CHUNK;
use crate::tree::Origin;

const MAGIC: &[u8; 16] = b"primed checkpt\n\0";
const VERSION: u64 = 2;
const FILE: &str = "checkpoint";
const DRAFT: &str = "checkpoint.new";
const LOCK: &str = "lock";

/// Why a checkpoint, or a folder for them, cannot be used.
#[derive(Debug)]
pub enum Refusal {
    Missing,
    /// Another run is writing to the folder.
    InUse,
    NotACheckpoint,
    Version(u64),
    Damaged,
    OtherModel,
    Io(io::Error),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Damaged,
            _ => Self::Io(error),
        }
    }
}

/// A checkpoint that is whole and of this model, and whose states have yet to be read.
pub struct Saved<R = BufReader<File>> {
    /// Of its format.
    pub version: u64,
    /// What the system stored beside its states.
    pub snapshot: Vec<u8>,
    reader: Reader<R>,
}

/// Gives the key and the words that a stored state of some level has in the present format.
pub type Migration<'a> = &'a mut dyn FnMut(u64, &[u64]) -> Option<(Vec<u64>, Vec<u64>)>;

impl Saved {
    pub fn in_folder(folder: &Path, model: &[u8; 32]) -> Result<Self, Refusal> {
        Self::read(open_in(folder)?, model)
    }
}

impl<R: Read + Seek> Saved<R> {
    pub fn read(file: R, model: &[u8; 32]) -> Result<Self, Refusal> {
        let (mut reader, version) = open(file, model)?;
        Ok(Self { version, snapshot: reader.word().and_then(|length| reader.bytes(length))?, reader })
    }
}

/// A folder that this run alone writes checkpoints to.
pub struct Checkpoints {
    folder: PathBuf,
    model: [u8; 32],
    interval: Duration,
    last: Instant,
    _lock: File,
}

struct Writer {
    file: BufWriter<File>,
    sum: crc32fast::Hasher,
}

impl Writer {
    fn bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.sum.update(bytes);
        self.file.write_all(bytes)
    }

    fn words(&mut self, words: &[u64]) -> io::Result<()> {
        words.chunks(1 << 13).try_for_each(|part| {
            self.bytes(part.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().as_flattened())
        })
    }

    fn list(&mut self, words: &[u64]) -> io::Result<()> {
        self.words(&[words.len() as u64])?;
        self.words(words)
    }
}

struct Reader<R>(io::Take<R>);

impl<R: Read> Reader<R> {
    fn bytes(&mut self, count: u64) -> Result<Vec<u8>, Refusal> {
        let mut bytes = vec![0; if count <= self.0.limit() { count as usize } else { return Err(Refusal::Damaged) }];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn words(&mut self, count: u64) -> Result<Vec<u64>, Refusal> {
        Ok(self.bytes(count.saturating_mul(8))?.as_chunks().0.iter().map(|bytes| u64::from_le_bytes(*bytes)).collect())
    }

    fn word(&mut self) -> Result<u64, Refusal> {
        Ok(self.words(1)?[0])
    }

    fn list(&mut self) -> Result<Vec<u64>, Refusal> {
        let count = self.word()?;
        self.words(count)
    }

    fn rows(&mut self) -> Result<Rows, Refusal> {
        let (len, width) = (self.word()?, self.word()?);
        if len > CHUNK as u64 || width > u16::MAX.into() {
            return Err(Refusal::Damaged);
        }
        Ok(Rows { words: self.words(len * width)?, len: len as usize, width: width as usize })
    }
}

/// Checks everything but the contents, and leaves the reader at them. Also gives the format's version.
fn open<R: Read + Seek>(mut file: R, model: &[u8; 32]) -> Result<(Reader<R>, u64), Refusal> {
    let length = file.seek(SeekFrom::End(0))?.checked_sub(4).ok_or(Refusal::Damaged)?;
    file.rewind()?;
    let mut reader = Reader(file.take(length));
    if reader.bytes(16)? != MAGIC {
        return Err(Refusal::NotACheckpoint);
    }
    let version = reader.word()?;
    if !(1..=VERSION).contains(&version) {
        return Err(Refusal::Version(version));
    }
    let mut file = reader.0.into_inner();
    file.rewind()?;
    let (mut reader, mut sum) = (Reader(file.take(length)), crc32fast::Hasher::new());
    while reader.0.limit() > 0 {
        sum.update(&reader.bytes(reader.0.limit().min(1 << 20))?);
    }
    reader.0.set_limit(4);
    if reader.bytes(4)? != sum.finalize().to_le_bytes() {
        return Err(Refusal::Damaged);
    }
    let mut file = reader.0.into_inner();
    file.seek(SeekFrom::Start(24))?;
    let mut reader = Reader(file.take(length - 24));
    if reader.bytes(32)? == model { Ok((reader, version)) } else { Err(Refusal::OtherModel) }
}

fn open_in(folder: &Path) -> Result<BufReader<File>, Refusal> {
    match File::open(folder.join(FILE)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Refusal::Missing),
        file => Ok(BufReader::new(file?)),
    }
}

impl Checkpoints {
    /// Refuses a folder whose checkpoint is not this model's, rather than overwrite it.
    pub fn open(folder: &Path, model: [u8; 32], interval: Duration) -> Result<Self, Refusal> {
        fs::create_dir_all(folder)?;
        let lock = File::options().create(true).append(true).open(folder.join(LOCK))?;
        lock.try_lock().map_err(|error| match error {
            fs::TryLockError::WouldBlock => Refusal::InUse,
            fs::TryLockError::Error(error) => Refusal::Io(error),
        })?;
        match open_in(folder).and_then(|file| open(file, &model)) {
            Ok(_) | Err(Refusal::Missing) => {
                Ok(Self { folder: folder.to_owned(), model, interval, last: Instant::now(), _lock: lock })
            }
            Err(refusal) => Err(refusal),
        }
    }

    pub(crate) fn is_due(&self) -> bool {
        self.last.elapsed() >= self.interval
    }

    pub(crate) fn save(&mut self, search: &mut Search, snapshot: &[u8]) -> io::Result<()> {
        let draft = self.folder.join(DRAFT);
        let result = self.write(&draft, search, snapshot).and_then(|()| fs::rename(&draft, self.folder.join(FILE)));
        if result.is_err() {
            drop(fs::remove_file(&draft));
        }
        self.last = Instant::now();
        result
    }

    fn write(&self, path: &Path, search: &mut Search, snapshot: &[u8]) -> io::Result<()> {
        search.store.settle()?;
        search.adopt();
        let Search { store, tree, .. } = search;
        let mut writer = Writer { file: BufWriter::new(File::create(path)?), sum: crc32fast::Hasher::new() };
        writer.bytes(MAGIC)?;
        writer.words(&[VERSION])?;
        writer.bytes(&self.model)?;
        writer.words(&[snapshot.len() as u64])?;
        writer.bytes(snapshot)?;
        writer.words(&[tree.len, tree.initial, search.expanded, search.generated])?;
        writer.list(&tree.levels)?;
        writer.list(&tree.parents.words)?;
        writer.list(&search.unchecked.iter().map(|origin| origin.generated).collect::<Vec<_>>())?;
        store.for_each_block(|keys, states| {
            [keys, states].iter().try_for_each(|rows| {
                writer.words(&[rows.len as u64, rows.width as u64])?;
                writer.words(&rows.words)
            })
        })?;
        writer.file.write_all(&writer.sum.finalize().to_le_bytes())?;
        writer.file.into_inner()?.sync_all()
    }
}

impl Search {
    /// Fills a new search from a checkpoint.
    pub fn resume(&mut self, saved: Saved<impl Read>, mut migration: Option<Migration>) -> Result<(), Refusal> {
        let mut reader = saved.reader;
        let Self { store, tree, .. } = self;
        (tree.len, tree.initial, self.expanded, self.generated) =
            (reader.word()?, reader.word()?, reader.word()?, reader.word()?);
        (tree.levels, tree.parents.words) = (reader.list()?, reader.list()?);
        self.unchecked
            .push(reader.list()?.into_iter().map(|generated| Origin { parent: 0, generated, action: 0 }).collect());
        tree.parents.len = tree.parents.words.iter().map(|word| u64::from(word.count_ones())).sum();
        let is_consistent = tree.initial.checked_add(tree.parents.len) == Some(tree.len)
            && self.expanded.max(self.unchecked.len) <= tree.len
            && tree.levels.is_sorted_by(|a, b| a < b)
            && tree.levels.first().map_or(tree.len == 0, |first| *first == 0)
            && tree.levels.last().is_none_or(|last| *last < tree.len);
        let mut left = if is_consistent { tree.len } else { return Err(Refusal::Damaged) };
        while left > 0 {
            let (mut keys, mut states, first) = (reader.rows()?, reader.rows()?, tree.len - left);
            left = left.checked_sub(keys.len as u64).ok_or(Refusal::Damaged)?;
            if states.len != if store.storage.has_keys { keys.len } else { 0 } {
                return Err(Refusal::Damaged);
            }
            if let Some(migration) = &mut migration {
                let old = [std::mem::take(&mut keys), std::mem::take(&mut states)];
                for (old, number) in old[usize::from(store.storage.has_keys)].iter().zip(first..) {
                    let level = tree.levels.partition_point(|start| *start <= number) as u64;
                    let (key, state) = migration(level, old).ok_or(Refusal::Damaged)?;
                    keys.push(&key);
                    if store.storage.has_keys {
                        states.push(&state);
                    }
                }
            }
            store.restore(&keys, &states, tree.len as usize)?;
        }
        if reader.0.limit() == 0 { Ok(()) } else { Err(Refusal::Damaged) }
    }
}
