//! `st_table`: an insertion-ordered table of words, hashed and compared by C.
//!
//! C's functions may change the table or jump out, so no borrow of it spans a call to them.

use hashbrown::HashTable;

use crate::prelude::*;
use crate::roots::with_marker;

/// `struct st_hash_type`.
#[repr(C)]
struct Kind {
    compare: unsafe extern "C" fn(usize, usize) -> c_int,
    hash: unsafe extern "C" fn(usize) -> usize,
}

#[derive(Clone, Copy)]
struct Entry {
    hash: u64,
    key: usize,
    value: usize,
}

/// Extensions read `kind` and `len`.
#[derive(Clone)]
#[repr(C)]
struct Contents {
    /// No entry before this one is live.
    first: u32,
    /// While there are any, entries keep their positions.
    iterations: u32,
    kind: &'static Kind,
    len: usize,
    entries: Vec<Option<Entry>>,
    index: HashTable<usize>,
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Table(*mut Contents);

fn mix(hash: usize, word: usize) -> usize {
    let product = ((hash.rotate_left(23) ^ word ^ 0x2d35_8dcc_aa6c_78a5) as u128) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as usize ^ product as usize
}

impl Table {
    fn new(kind: &'static Kind) -> Table {
        Table(Box::into_raw(Box::new(Contents {
            first: 0,
            iterations: 0,
            kind,
            len: 0,
            entries: Vec::new(),
            index: HashTable::new(),
        })))
    }

    fn get<'a>(self) -> &'a mut Contents {
        // SAFETY: C passes a table that it has not freed.
        unsafe { &mut *self.0 }
    }

    fn entry(self, at: usize) -> Option<Entry> {
        *self.get().entries.get(at)?
    }

    /// The key's hash, and its entry with its position if it has one.
    unsafe fn find(self, key: usize) -> (u64, Option<(usize, Entry)>) {
        let kind = self.get().kind;
        let hash = mix(0, unsafe { (kind.hash)(key) }) as u64;
        let candidates = (0..).map_while(|skip| self.get().index.iter_hash(hash).nth(skip).copied());
        let is_same = |it: &Entry| it.hash == hash && (it.key == key || unsafe { (kind.compare)(key, it.key) } == 0);
        (hash, candidates.filter_map(|at| Some((at, self.entry(at)?))).find(|(_, entry)| is_same(entry)))
    }

    fn add(self, entry: Entry) {
        let table = self.get();
        let mut unindexed = table.entries.len();
        if table.entries.len() > 2 * table.len + 8 && table.iterations == 0 {
            table.entries.retain(Option::is_some);
            table.index.clear();
            (table.first, unindexed) = (0, 0);
        }
        table.entries.push(Some(entry));
        table.len += 1;
        let hash_at = |&at: &usize| table.entries[at].map_or(0, |entry| entry.hash);
        (unindexed..table.entries.len()).for_each(|at| _ = table.index.insert_unique(hash_at(&at), at, hash_at));
    }

    fn remove(self, at: usize) -> Option<Entry> {
        let table = self.get();
        let entry = table.entries.get_mut(at)?.take()?;
        _ = table.index.find_entry(entry.hash, |&known| known == at).map(|found| found.remove());
        table.len -= 1;
        table.first += table.entries[table.first as usize..].iter().take_while(|it| it.is_none()).count() as u32;
        Some(entry)
    }

    /// Says whether there was an entry to hand over.
    fn hand_over(entry: Option<Entry>, key: Out<usize>, value: Out<usize>) -> Truth {
        entry.inspect(|entry| key.set(entry.key));
        value.set(entry.map_or(0, |entry| entry.value));
        entry.is_some().into()
    }

    /// Writes one part of each entry, and says how many that was.
    ///
    /// # Safety
    /// `out` has `room` for that many words.
    unsafe fn copy_out(self, out: *mut usize, room: usize, part: fn(&Entry) -> usize) -> usize {
        let table = self.get();
        for (at, entry) in table.entries.iter().flatten().take(room).enumerate() {
            unsafe { out.add(at).write(part(entry)) };
        }
        table.len.min(room)
    }
}

fn folded(text: usize) -> impl Iterator<Item = u8> {
    // SAFETY: it stops after the zero that ends the string.
    let bytes = (text..).map(|address| unsafe { *(address as *const u8) }.to_ascii_lowercase());
    bytes.take_while(|&byte| byte != 0)
}

extern "C" fn compare_strings(a: usize, b: usize) -> c_int {
    Text(a as _).bytes().cmp(&Text(b as _).bytes()) as c_int
}

extern "C" fn hash_string(text: usize) -> usize {
    folded(text).fold(0, |hash, byte| mix(hash, byte.into()))
}

static NUMBERS: Kind = Kind { compare: rb_st_numcmp, hash: rb_st_numhash };
static STRINGS: Kind = Kind { compare: compare_strings, hash: hash_string };
static CASELESS: Kind = Kind { compare: rb_st_locale_insensitive_strcasecmp, hash: hash_string };

pure! {
    fn rb_st_init_table(kind: &'static Kind) -> Table {
        Table::new(kind)
    }

    fn rb_st_init_numtable() -> Table {
        Table::new(&NUMBERS)
    }

    fn rb_st_init_strtable() -> Table {
        Table::new(&STRINGS)
    }

    fn rb_st_init_strcasetable() -> Table {
        Table::new(&CASELESS)
    }

    fn rb_st_copy(table: &Contents) -> Box<Contents> {
        Box::new(Contents { iterations: 0, ..table.clone() })
    }

    fn rb_st_free_table(_table: Option<Box<Contents>>) {}

    fn rb_st_clear(table: &mut Contents) {
        (table.first, table.len, table.entries, table.index) = Default::default()
    }

    fn rb_st_table_size(table: &Contents) -> usize {
        table.len
    }

    fn rb_st_memsize(table: &Contents) -> usize {
        size_of::<Contents>() + size_of_val(&table.entries[..]) + table.index.allocation_size()
    }

    fn rb_st_lookup(table: Table, key: usize, value: Out<usize>) -> Truth {
        table.find(key).1.inspect(|(_, entry)| value.set(entry.value)).is_some().into()
    }

    fn rb_st_get_key(table: Table, key: usize, stored: Out<usize>) -> Truth {
        table.find(key).1.inspect(|(_, entry)| stored.set(entry.key)).is_some().into()
    }

    fn rb_st_insert(table: Table, key: usize, value: usize) -> Truth {
        let (hash, found) = table.find(key);
        match found {
            Some((at, entry)) => table.get().entries[at] = Some(Entry { value, ..entry }),
            None => table.add(Entry { hash, key, value }),
        }
        found.is_some().into()
    }

    fn rb_st_update(
        table: Table, key: usize, update: unsafe extern "C" fn(&mut usize, &mut usize, Word, Truth) -> Verdict, data: Word,
    ) -> Truth {
        let (hash, found) = table.find(key);
        let mut entry = found.map_or(Entry { hash, key, value: 0 }, |(_, entry)| entry);
        match (update(&mut entry.key, &mut entry.value, data, found.is_some().into()), found) {
            (Verdict::CONTINUE, Some((at, _))) => table.get().entries[at] = Some(entry),
            (Verdict::CONTINUE, None) => table.add(entry),
            (Verdict::DELETE, Some((at, _))) => _ = table.remove(at),
            _ => {}
        }
        found.is_some().into()
    }

    fn rb_st_delete(table: Table, key: *mut usize, value: Out<usize>) -> Truth {
        Table::hand_over(table.find(*key).1.and_then(|(at, _)| table.remove(at)), Out::at(key), value)
    }

    fn rb_st_shift(table: Table, key: Out<usize>, value: Out<usize>) -> Truth {
        Table::hand_over(table.remove(table.get().first as usize), key, value)
    }

    fn rb_st_foreach(table: Table, visit: unsafe extern "C" fn(usize, usize, Word, c_int) -> Verdict, data: Word) -> c_int {
        table.get().iterations += 1;
        for at in (table.get().first as usize..).take_while(|&at| at < table.get().entries.len()) {
            match table.entry(at).map(|entry| visit(entry.key, entry.value, data, 0)) {
                Some(Verdict::STOP) => break,
                Some(Verdict::DELETE) => _ = table.remove(at),
                _ => {}
            }
        }
        table.get().iterations -= 1;
        0
    }

    fn rb_st_keys(table: Table, out: *mut usize, room: usize) -> usize {
        table.copy_out(out, room, |entry| entry.key)
    }

    fn rb_st_values(table: Table, out: *mut usize, room: usize) -> usize {
        table.copy_out(out, room, |entry| entry.value)
    }

    fn rb_mark_tbl(table: Option<&Contents>) {
        with_marker(|marker| table.iter().flat_map(|it| &it.entries).flatten().for_each(|it| marker.mark_word(it.value as u64)))
    }

    fn rb_mark_set(table: Option<&Contents>) {
        with_marker(|marker| table.iter().flat_map(|it| &it.entries).flatten().for_each(|it| marker.mark_word(it.key as u64)))
    }

    fn rb_mark_hash(table: Option<&Contents>) {
        rb_mark_set(table);
        rb_mark_tbl(table)
    }

    fn rb_st_numcmp(a: usize, b: usize) -> c_int {
        (a != b).into()
    }

    fn rb_st_numhash(number: usize) -> usize {
        number
    }

    fn rb_st_locale_insensitive_strcasecmp(a: usize, b: usize) -> c_int {
        folded(a).cmp(folded(b)) as c_int
    }

    fn rb_st_locale_insensitive_strncasecmp(a: usize, b: usize, len: usize) -> c_int {
        folded(a).take(len).cmp(folded(b).take(len)) as c_int
    }

    fn rb_st_hash(bytes: *const u8, len: usize, hash: usize) -> usize {
        slice(bytes, len).iter().fold(hash, |hash, &byte| mix(hash, byte.into()))
    }

    fn rb_st_hash_uint(hash: usize, word: usize) -> usize {
        mix(hash, word)
    }

    fn rb_st_hash_uint32(hash: usize, word: u32) -> usize {
        mix(hash, word as usize)
    }

    fn rb_st_hash_end(hash: usize) -> usize {
        mix(hash, 0)
    }

    /// Deleting leaves nothing behind.
    fn rb_st_cleanup_safe(_table: Table, _never: usize) {}
}

api! {
    fn rb_hash_start(vm, hash: u64) -> u64 {
        Ok(vm.hash_word(hash))
    }
}

aliases! {
    rb_st_init_table_with_size = rb_st_init_table;
    rb_st_init_numtable_with_size = rb_st_init_numtable;
    rb_st_init_strtable_with_size = rb_st_init_strtable;
    rb_st_init_strcasetable_with_size = rb_st_init_strcasetable;
    rb_st_add_direct = rb_st_insert;
    rb_st_delete_safe = rb_st_delete;
    rb_st_foreach_check = rb_st_foreach;
    rb_st_foreach_safe = rb_st_foreach;
    rb_st_hash_start = rb_st_numhash;
    rb_mark_tbl_no_pin = rb_mark_tbl;
    rb_st_keys_check = rb_st_keys;
    rb_st_values_check = rb_st_values;
}
