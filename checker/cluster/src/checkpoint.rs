//! The checkpoint of one process. `docs/cluster.md` describes the file.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use primed_checker::{Kept, Refusal, Search};
use primed_system::{Counts, Courier};

const MAGIC: [u8; 16] = *b"primed process\n\0";
const VERSION: u64 = 4;
const FILE: &str = "checkpoint";
const DRAFT: &str = "checkpoint.new";
const LOCK: &str = "lock";

/// How states were shared out. Only files of one era have every state between them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub(crate) enum Era {
    Present,
    Version3,
    Earliest,
}

impl Era {
    const ALL: [Self; 3] = [Self::Present, Self::Version3, Self::Earliest];

    /// `None` if there is no such file.
    fn of(path: &Path) -> Option<Self> {
        let version = array::<24>(&mut File::open(path).ok()?).map(|head| u64::from_le_bytes(head.as_chunks().0[2]));
        Some(match version {
            Ok(1 | 2) => Self::Earliest,
            Ok(3) => Self::Version3,
            _ => Self::Present,
        })
    }

    /// A file of an earlier era is kept when it is replaced, since the other processes may never replace theirs.
    fn file(self) -> &'static str {
        match self {
            Self::Present => FILE,
            Self::Version3 => "checkpoint.3.old",
            Self::Earliest => "checkpoint.old",
        }
    }
}

/// Whose checkpoint it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Seat {
    pub model: [u8; 32],
    pub process: usize,
    pub processes: usize,
}

impl Seat {
    /// Processes may share a folder, so each has its own inside.
    pub fn folder(&self, shared: &Path) -> PathBuf {
        shared.join(format!("process-{}-of-{}", self.process, self.processes))
    }

    /// The process, the number of processes and the era of each checkpoint in a shared folder.
    pub(crate) fn all_in(shared: &Path) -> Vec<(usize, usize, Era)> {
        let seat = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let (process, processes) = name.strip_prefix("process-")?.split_once("-of-")?;
            let (process, processes) = (process.parse().ok()?, processes.parse().ok()?);
            Some(Era::ALL.map(|era| Some((process, processes, Era::of(&entry.path().join(era.file()))?))))
        };
        fs::read_dir(shared).into_iter().flatten().flatten().filter_map(seat).flatten().flatten().collect()
    }
}

/// A folder that this process alone writes checkpoints to.
pub struct Checkpoints {
    folder: PathBuf,
    seat: Seat,
    interval: Duration,
    last: Instant,
    _lock: File,
}

impl Checkpoints {
    /// Refuses a folder whose checkpoint is not this seat's, rather than overwrite it.
    pub fn open(shared: &Path, seat: Seat, interval: Duration) -> Result<Self, Refusal> {
        let folder = seat.folder(shared);
        fs::create_dir_all(&folder)?;
        let lock = File::options().create(true).append(true).open(folder.join(LOCK))?;
        lock.try_lock().map_err(|error| match error {
            fs::TryLockError::WouldBlock => Refusal::InUse,
            fs::TryLockError::Error(error) => Refusal::Io(error),
        })?;
        match Saved::read(&folder.join(FILE), seat) {
            Ok(_) | Err(Refusal::Missing) => Ok(Self { folder, seat, interval, last: Instant::now(), _lock: lock }),
            Err(refusal) => Err(refusal),
        }
    }

    pub(crate) fn is_due(&self) -> bool {
        self.last.elapsed() >= self.interval
    }

    pub(crate) fn save(
        &mut self,
        inputs: &[u8],
        levels: &[Counts],
        search: &mut Search,
        courier: &mut dyn Courier,
    ) -> io::Result<()> {
        let [draft, file] = [DRAFT, FILE].map(|name| self.folder.join(name));
        let result = self.write(&draft, inputs, levels, search, courier).and_then(|()| {
            if let Some(earlier) = Era::of(&file).filter(|era| *era != Era::Present) {
                fs::rename(&file, self.folder.join(earlier.file()))?;
            }
            fs::rename(&draft, &file)
        });
        if result.is_err() {
            drop(fs::remove_file(&draft));
        }
        self.last = Instant::now();
        result
    }

    fn write(
        &self,
        path: &Path,
        inputs: &[u8],
        levels: &[Counts],
        search: &mut Search,
        courier: &mut dyn Courier,
    ) -> io::Result<()> {
        let (mut file, mut sum) = (BufWriter::new(File::create(path)?), crc32fast::Hasher::new());
        let mut put = |bytes: &[u8]| {
            sum.update(bytes);
            file.write_all(bytes)
        };
        put(&MAGIC)?;
        put(&VERSION.to_le_bytes())?;
        put(&self.seat.model)?;
        put(&(inputs.len() as u64).to_le_bytes())?;
        put(inputs)?;
        let end = levels.last().map_or(0, |last| last.distinct);
        let sizes = [self.seat.process, self.seat.processes, levels.len(), search.held_among(end) as usize]
            .map(|size| size as u64);
        for word in sizes.into_iter().chain(levels.iter().flat_map(|level| [level.distinct, level.generated])) {
            put(&word.to_le_bytes())?;
        }
        let mut bytes = Vec::new();
        search.each_held(end, |number, parent, state| {
            bytes.clear();
            courier.export(state, &mut bytes).ok_or(io::ErrorKind::InvalidData)?;
            put([number, parent.unwrap_or(0), bytes.len() as u64].map(u64::to_le_bytes).as_flattened())?;
            put(&bytes)
        })?;
        file.write_all(&sum.finalize().to_le_bytes())?;
        file.into_inner()?.sync_all()
    }
}

/// A checkpoint whose checksum is right, ready to give its states.
pub(crate) struct Saved {
    /// What the system depended on. The first format did not say.
    pub inputs: Option<Vec<u8>>,
    pub(crate) levels: Vec<Counts>,
    file: BufReader<File>,
    left: u64,
    least_number: u64,
}

fn array<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}

fn word(file: &mut impl Read) -> io::Result<u64> {
    array(file).map(u64::from_le_bytes)
}

fn has_right_sum(file: &mut BufReader<File>) -> io::Result<bool> {
    let (length, mut sum) = (file.seek(SeekFrom::End(-4))?, crc32fast::Hasher::new());
    let stated = u32::from_le_bytes(array(file)?);
    file.rewind()?;
    let mut contents = file.take(length);
    while let part @ [_, ..] = contents.fill_buf()? {
        let read = part.len();
        sum.update(part);
        contents.consume(read);
    }
    Ok(sum.finalize() == stated)
}

impl Saved {
    pub fn open(shared: &Path, seat: Seat, era: Era) -> Result<Self, Refusal> {
        let mut paths = [FILE, era.file()].into_iter().map(|file| seat.folder(shared).join(file));
        Self::read(&paths.find(|path| Era::of(path) == Some(era)).ok_or(Refusal::Missing)?, seat)
    }

    fn read(path: &Path, seat: Seat) -> Result<Self, Refusal> {
        let mut file = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Refusal::Missing),
            file => BufReader::new(file?),
        };
        if array(&mut file)? != MAGIC {
            return Err(Refusal::NotACheckpoint);
        }
        let version = word(&mut file)?;
        if !(1..=VERSION).contains(&version) {
            return Err(Refusal::Version(version));
        }
        let start = file.stream_position()?;
        if !has_right_sum(&mut file)? {
            return Err(Refusal::Damaged);
        }
        file.seek(SeekFrom::Start(start))?;
        let (model, mut inputs) = (array(&mut file)?, None);
        if version > 1 {
            let length = word(&mut file)?;
            file.by_ref().take(length).read_to_end(inputs.insert(Vec::new()))?;
        }
        let (process, processes) = (word(&mut file)? as usize, word(&mut file)? as usize);
        if (Seat { model, process, processes }) != seat {
            return Err(Refusal::OtherModel);
        }
        let (levels, left) = (word(&mut file)?, word(&mut file)?);
        let level = |_| Ok(Counts { distinct: word(&mut file)?, generated: word(&mut file)?, ..Counts::default() });
        let levels: Vec<Counts> = (0..levels).map(level).collect::<io::Result<_>>()?;
        if !levels.is_sorted_by(|a, b| a.distinct < b.distinct) {
            return Err(Refusal::Damaged);
        }
        Ok(Self { inputs, levels, file, left, least_number: 0 })
    }

    pub(crate) fn next_state(&mut self) -> Result<Option<Kept>, Refusal> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        let (number, parent, length) = (word(&mut self.file)?, word(&mut self.file)?, word(&mut self.file)?);
        let mut bytes = Vec::new();
        if (&mut self.file).take(length).read_to_end(&mut bytes)? as u64 != length || number < self.least_number {
            return Err(Refusal::Damaged);
        }
        (self.left, self.least_number) = (left, number.saturating_add(1));
        Ok(Some(Kept { number, parent, bytes }))
    }
}
