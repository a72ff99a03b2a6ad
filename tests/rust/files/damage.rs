//! Files that are truncated, mislabelled or absurd.

use tenrec::Result;
use tenrec::io::{self, Source};

use super::{bytes, fixture};
use crate::support::{assert_fails, own_gpus};

type Loader = fn(Source) -> Result<()>;

const FORMATS: [(&str, &str, Loader); 3] = [
    ("load_safetensors", "odd.safetensors", |source| io::load_safetensors(source, ()).map(drop)),
    ("load_npy", "plain.npy", |source| io::load_npy(source, ()).map(drop)),
    ("load_npz", "fortran.npz", |source| io::load_npz(source, ()).map(drop)),
];

fn safetensors(header: &str, len: usize) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &vec![0; len]].concat()
}

fn npy(header: &str, len: usize) -> Vec<u8> {
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), &vec![0; len]]
        .concat()
}

#[test]
fn a_file_that_is_cut_anywhere_is_called_truncated() {
    for (op, name, load) in FORMATS {
        let whole = bytes(name);
        for len in 4..whole.len() {
            assert_fails(load(whole[..len].into()), "format", op, "truncated");
            assert_fails(load(Source::reader(&whole[..len])), "format", op, "truncated");
        }
    }
}

#[test]
fn no_changed_byte_causes_a_panic_and_an_archive_notices_its_own() {
    let mut random = fastrand::Rng::with_seed(5);
    for (_, name, load) in FORMATS {
        let whole = bytes(name);
        let refused = (0..1000).filter(|_| {
            let mut changed = whole.clone();
            changed[random.usize(..whole.len())] = random.u8(..);
            load((&changed).into()).is_err()
        });
        assert!(refused.count() > 400, "{name}");
    }
    let mut archive = bytes("versions.npz");
    archive[180] ^= 1;
    assert_fails(io::load_npz(&archive, ()), "format", "load_npz", "checksum");
}

#[test]
fn what_a_file_really_is_gets_named() {
    let strangers: [(&[u8], &str); 6] = [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
        (b"<!doctype html><title>404</title>", "HTML page"),
        (b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19.", "pickle"),
        (&bytes("pickle.pt"), "pickle"),
        (b"Entry not found", "it starts with \"Entry not found\""),
        (b"", "empty"),
    ];
    for (index, (op, _, load)) in FORMATS.into_iter().enumerate() {
        strangers.iter().for_each(|&(file, words)| assert_fails(load(file.into()), "format", op, words));
        let other = ["but an .npy file", "but an .npz file", "but a safetensors file"][index];
        assert_fails(load(fixture(FORMATS[(index + 1) % 3].1).into()), "format", op, other);
    }
    assert_fails(io::load_npy(fixture("objects.npy"), ()), "dtype", "load_npy", "pickled Python objects");
    assert_fails(io::load_npy(fixture("records.npy"), ()), "dtype", "load_npy", "structured");
}

#[test]
fn a_header_that_contradicts_itself_is_refused() {
    let one = |shape: &str, offsets: &str| {
        format!(r#""x":{{"dtype":"F32","shape":{shape},"data_offsets":{offsets}}}"#)
    };
    for (fields, len, words) in [
        (one("[2]", "[0,4]"), 4, "does not fit its offsets"),
        (one("[4294967296,4294967296]", "[0,0]"), 0, "does not fit its offsets"),
        (one("[-1]", "[0,4]"), 4, "needs a dtype, a shape"),
        (one("[1]", "[4,8]"), 8, "leaves a gap"),
        (one("[1]", "[0,4]") + "," + &one("[1]", "[0,4]").replace('x', "y"), 4, "overlaps"),
        (one("[1]", "[0,4]"), 5, "goes on past"),
        ("x".into(), 0, "not JSON"),
    ] {
        let file = safetensors(&format!("{{{fields}}}"), len);
        assert_fails(io::load_safetensors(&file, ()), "format", "load_safetensors", words);
    }
    let endless = [&u64::MAX.to_le_bytes()[..], b"{}"].concat();
    assert_fails(io::load_safetensors(&endless, ()), "format", "load_safetensors", "the header claims");
    for file in ["../a", "/a", "a:b"] {
        let index = format!(r#"{{"weight_map": {{"x": "{file}"}}}}"#);
        assert_fails(
            io::load_safetensors(index.as_bytes(), ()),
            "format",
            "load_safetensors",
            "index's folder",
        );
    }
}

#[test]
fn a_claimed_size_is_not_allocated() {
    for gpu in &own_gpus() {
        let file = npy("{'descr': '<f4', 'fortran_order': False, 'shape': (30000000L,)}", 5 << 20);
        assert_fails(io::load_npy(&file, gpu), "format", "load_npy", "needs at least 1200000");
        assert_eq!(gpu.stats().peak_bytes, 0);
        assert_fails(io::load_npy(Source::reader(&file[..]), gpu), "format", "load_npy", "truncated");
        assert!(gpu.stats().peak_bytes < 5 << 20);
    }
}
