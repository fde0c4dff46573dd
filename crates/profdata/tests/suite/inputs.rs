//! Finding and reading files through the library.

use instrlower_profdata::{DiscoveryError, Input, Reader, TEMPORARY_FILE_PREFIX};

use crate::support::{Scratch, profiles, text};

#[test]
fn a_directory_gives_its_files_by_name_with_its_weight() {
    let leftover = format!("runs/{TEMPORARY_FILE_PREFIX}x");
    let names = [
        "runs/c",
        "runs/b/deep",
        "runs/a",
        "runs/unwanted",
        &leftover,
    ];
    let scratch = profiles(&names.map(|name| (name, "f 1 1 1")));
    let discover =
        |name| Input::weighted(scratch.path(name), 3).discover(|path| !path.ends_with("unwanted"));
    let found = |name| Input::weighted(scratch.path(name), 3);

    assert_eq!(
        discover("runs").unwrap(),
        ["runs/a", "runs/b/deep", "runs/c"].map(found)
    );
    assert_eq!(discover("runs/unwanted").unwrap(), [found("runs/unwanted")]);
    assert!(matches!(
        discover("absent"),
        Err(DiscoveryError::Missing { path, .. }) if path == scratch.path("absent")
    ));
}

#[test]
fn results_come_in_order_and_a_bad_file_spares_the_others() {
    const BAD: u64 = 4;
    let scratch = Scratch::new();
    let content = |number| match number {
        BAD => text("f 1 1"),
        _ => text(&format!("f 1 1 {number}")),
    };
    let mut inputs = Vec::new();
    for number in 0..11 {
        scratch.write(number.to_string(), content(number));
        inputs.push(Input::new(scratch.path(number.to_string())));
    }
    for threads in [0, 1, 3, 100] {
        let results: Vec<_> = Reader::default()
            .read_all(inputs.clone(), threads)
            .unwrap()
            .collect();
        assert_eq!(results.len(), inputs.len());
        for (number, loaded) in (0..).zip(results) {
            assert_eq!(loaded.input, inputs[number as usize]);
            assert_eq!(loaded.size, content(number).len() as u64);
            assert_eq!(loaded.profiles.is_err(), number == BAD);
            if let Ok(profiles) = loaded.profiles {
                assert_eq!(profiles[0].functions().next().unwrap().counters(), [number]);
            }
        }
    }
    assert_eq!(
        Reader::default().read_all(Vec::new(), 0).unwrap().count(),
        0
    );
}
