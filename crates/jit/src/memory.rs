//! Executable memory: private mappings that are never writable and executable at once.

use std::io;
use std::rc::Rc;

const REGION: usize = 256 << 10;
const ALIGNMENT: usize = 32;

struct Region {
    start: usize,
    size: usize,
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: no code in it is referred to any more.
        unsafe { libc::munmap(self.start as _, self.size) };
    }
}

/// Some code. Its region is unmapped when the last of these is dropped.
pub struct CodeBlock {
    _region: Rc<Region>,
    address: usize,
}

impl CodeBlock {
    pub fn address(&self) -> usize {
        self.address
    }
}

#[derive(Default)]
pub struct CodeMemory {
    /// The region being filled, and how much of it is.
    current: Option<(Rc<Region>, usize)>,
}

fn check(failed: bool) -> io::Result<()> {
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

impl CodeMemory {
    /// The caller holds the VM's lock, so no thread is running the code beside the new one.
    pub fn add(&mut self, code: &[u8]) -> io::Result<CodeBlock> {
        let (region, used) = match self.current.take() {
            Some((region, used)) if used + code.len() <= region.size => (region, used),
            _ => {
                let size = code.len().next_multiple_of(REGION);
                // SAFETY: a new mapping, wherever there is room.
                let start = unsafe {
                    libc::mmap(
                        std::ptr::null_mut(),
                        size,
                        libc::PROT_NONE,
                        libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
                        -1,
                        0,
                    )
                };
                check(start == libc::MAP_FAILED)?;
                (Rc::new(Region { start: start as usize, size }), 0)
            }
        };
        let address = region.start + used;
        // SAFETY: the pages are the region's, and the bytes are past everything in use.
        unsafe {
            let first = address - address % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let protect =
                |access| check(libc::mprotect(first as _, address + code.len() - first, libc::PROT_READ | access) != 0);
            protect(libc::PROT_WRITE)?;
            (address as *mut u8).copy_from_nonoverlapping(code.as_ptr(), code.len());
            protect(libc::PROT_EXEC)?;
        }
        self.current = Some((region.clone(), (used + code.len()).next_multiple_of(ALIGNMENT)));
        Ok(CodeBlock { _region: region, address })
    }
}
