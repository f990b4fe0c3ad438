//! The page in a browser.

use serde_json::json;

use super::browser::Browser;
use super::{SAMPLE, page, page_of, printed, spirl, text};

#[test]
fn the_page_works_in_a_browser_and_names_stay_text() {
    let Some(mut browser) = Browser::open("visit", &page(&["--passes", "dce,cse"])) else { return };
    let saw = browser.evaluate(include_str!("visit.js"));
    assert_eq!(
        (&saw["title"], &saw["foreign"], &saw["scripts"]),
        (&json!("<stdin> · spirl view"), &json!(0), &json!(2))
    );
    assert_eq!(saw["found"], "</script>: 4 lines");
    assert_eq!(saw["cramped"], json!([[], []]));
    let read = printed(&[], SAMPLE);
    assert_eq!(saw["read"], json!(read.lines().map(str::trim).collect::<Vec<_>>()));
    assert_eq!(saw["passes"], json!(["read", "structurize", "dce"]));

    // A node is known by its first line.
    let line = |start| 1 + read.lines().position(|line| line.trim().starts_with(start)).unwrap();
    let edges = |edges: &[(_, _, &str)]| {
        let spelled =
            |&(from, to, kind)| format!("line {} to line {} {kind}", line(from), line(to)).trim().to_owned();
        let mut all: Vec<_> = edges.iter().map(spelled).collect();
        all.sort();
        json!(all)
    };
    let structured = [
        ("%0", "%1", ""),
        ("%1", "return %1", "true"),
        ("%1", "%3", "false"),
        ("%3", "%4", ""),
        ("%3", "return 7", ""),
        ("%3", "%5", ""),
        ("%4", "%1", "back"),
        ("%5", "%1", "back"),
    ];
    assert_eq!(saw["structured"], edges(&structured));
    assert_eq!(saw["free"], edges(&[("br ", "^1", ""), ("^1", "^1", "true"), ("^1", "^2", "false")]));
    assert_eq!(saw["labels"].as_array().unwrap()[..6], ["", "1 op", "if %2", "2 ops", "switch %n", "1 op"]);
    assert_eq!(saw["focused"], json!(["%3: u32 = switch %n {"]));

    // Other functions have a `%n` too, and the first line of this one goes in the next step.
    let status = |line| format!("%n: defined on line {line}, 5 uses");
    assert_eq!(saw["uses"], json!([6, status(line("%1"))]));
    assert_eq!(saw["next"], json!(["dce", "#2", status(line("%0"))]));
    assert_eq!((&saw["removed"][0], &saw["folded"]), (&json!("%0: u32 = iadd %start, 1"), &json!(true)));
    let result: Vec<String> = serde_json::from_value(saw["result"].clone()).unwrap();
    assert_eq!(printed(&[], &result.join("\n")), printed(&["--passes", "dce"], SAMPLE));
}

/// A function whose last line is far wider than a screen, and ends in its only use of `%far`.
fn wide() -> String {
    let parts = "%near, ".repeat(99);
    format!(
        "spirl 1
        func @wide(%near: u32, %far: u32) -> array<u32, 100> {{
          %all: array<u32, 100> = construct {parts}%far
          return %all
        }}"
    )
}

const STATUS: &str = "document.querySelector('#status').textContent";
const SCROLLED: &str = "document.querySelector('#code').scrollLeft";
const FOCUSED: &str = "document.querySelector('.row.focused').textContent.trim()";

#[test]
fn the_keyboard_lights_values_and_scrolls_sideways() {
    let Some(mut browser) = Browser::open("keys", &page_of(&wide(), &["--passes", "dce"])) else { return };
    for (there, back) in [("l", "h"), ("Shift+ArrowRight", "Shift+ArrowLeft")] {
        assert!(browser.press(there).evaluate(SCROLLED).as_f64().unwrap() > 100.0, "{there}");
        assert_eq!(browser.press(back).evaluate(SCROLLED), 0, "{back}");
    }
    browser.press("j j j j j k");
    assert!(browser.evaluate(FOCUSED).as_str().unwrap().starts_with("func @wide"));
    assert_eq!(browser.press("v v").evaluate(STATUS), "%near: defined on line 4, 99 uses");
    assert_eq!(browser.press("v").evaluate(STATUS), "%far: defined on line 4, 1 use");
    assert_eq!(browser.press("V V").evaluate(STATUS), "@wide: defined on line 4, 0 uses");
}

#[test]
fn a_hit_off_to_the_right_is_scrolled_to() {
    let Some(mut browser) = Browser::open("hits", &page_of(&wide(), &["--passes", "dce"])) else { return };
    let is_in_sight = "{
        const [hit, pane] = ['.focused .lit', '#code'].map((it) => document.querySelector(it).getBoundingClientRect());
        hit.left > pane.left + 70 && hit.right < pane.right
    }";
    browser.press("/ % f a r");
    for line in ["func", "%all", "func"] {
        assert!(browser.press("Enter").evaluate(FOCUSED).as_str().unwrap().starts_with(line));
        assert_eq!(browser.evaluate(is_in_sight), true, "{line}");
    }
}

#[test]
fn enter_on_a_button_presses_it_though_something_is_lit() {
    let Some(mut browser) = Browser::open("enter", &page(&["--passes", "dce"])) else { return };
    browser.press("/ % n").evaluate("document.querySelector('#widen').focus()");
    let state =
        "[document.body.classList.contains('wide'), document.querySelectorAll('.row.focused').length]";
    assert_eq!(browser.press("Enter").evaluate(state), json!([true, 0]));
}

#[test]
fn the_picture_shows_the_function_that_the_text_does() {
    let input = "spirl 1
        entry GLCompute @main
        var @word: ptr<Workgroup, u32>
        func @unused() {}
        func @long() { REPEATED }
        func @helper() { %dead = load @word; store @word, 2 }
        func @last() { REPEATED }
        func @main() mode LocalSize(1, 1, 1) { call @long(); call @helper(); call @last() }"
        .replace("REPEATED", &"store @word, 1; ".repeat(80));
    let Some(mut browser) = Browser::open("picture", &page_of(&input, &["--passes", "dce,dead-globals"]))
    else {
        return;
    };
    // Scrolling would bring the picture along too, so the key and the look come in one turn of the event loop.
    let step = "dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowRight' }));
        [document.querySelector('#functions').value, document.querySelector('#picture p')?.textContent]";
    assert_eq!(browser.evaluate(step), json!(["@helper", null]));
    assert_eq!(browser.evaluate(step), json!(["@unused", "This pass removed the function."]));
}

#[test]
fn counts_have_units_and_a_failure_names_its_pass() {
    let flags = ["view", "-", "-o", "-", "-O0", "--target-env", "vulkan1.2", "--max-workgroup-bytes", "1"];
    let done = spirl(std::path::Path::new("."), &flags, SAMPLE.as_bytes());
    let Some(mut browser) = Browser::open("failure", text(&done.stdout)) else { return };
    browser.evaluate(
        "[...document.querySelectorAll('.pass')].find((it) => it.title.startsWith('structurize')).click()",
    );
    let mut text_of = |id: &str| browser.evaluate(&format!("document.getElementById('{id}').textContent"));
    assert!(text_of("failure").as_str().unwrap().starts_with("check-limits refused"));
    for (id, unit) in [("added", " lines"), ("removed", " lines"), ("summary", " ops")] {
        assert!(text_of(id).as_str().unwrap().ends_with(unit), "{id}");
    }
}

const CALLS: &str = "spirl 1
    entry GLCompute @main
    var @word: ptr<Workgroup, u32>
    func @scale(%by: u32) { %0 = load @word; %1 = imul %0, %by; store @word, %1 }
    func @main() mode LocalSize(1, 1, 1) {
      %0 = load @word; %1 = imul %0, 7; %twin = imul %0, 7; %five = iadd 2, 3
      call @scale(%twin); call @scale(%five); store @word, %1
    }";

#[test]
fn a_lit_value_is_followed_into_its_copies_and_to_what_replaces_it() {
    let Some(mut browser) = Browser::open("values", &page_of(CALLS, &["--passes", "inline,cse,fold"])) else {
        return;
    };
    // Lights the first symbol of a line as it was read, and gives the lit definitions and the status at the end.
    let mut follow = |line: &str| {
        browser.evaluate("document.querySelector('.pass').click()");
        browser.press("Escape 3").evaluate(&format!(
            "[...document.querySelectorAll('.row')].find((it) => it.textContent.includes('{line}'))
                .querySelector('.symbol').click()"
        ));
        let lit =
            "[...document.querySelectorAll('.lit.definition')].map((it) => it.parentNode.textContent.trim())";
        let lines: Vec<String> =
            serde_json::from_value(browser.press("ArrowRight ArrowRight ArrowRight").evaluate(lit)).unwrap();
        (lines, browser.evaluate(STATUS).as_str().unwrap().to_owned())
    };
    // Both functions have a `%1`, and only the callee's copies may light up.
    let (lines, status) = follow("imul %0, %by");
    assert!(
        lines.len() >= 2 && lines.iter().all(|line| line.contains("imul") && !line.ends_with(", 7")),
        "{lines:?}"
    );
    assert!(
        lines.iter().any(|line| line.ends_with(", 5")) && status.contains("more place"),
        "{lines:?} {status}"
    );
    let (lines, status) = follow("%twin: u32");
    assert!(matches!(&lines[..], [only] if only.ends_with("imul %0, 7")), "{lines:?}");
    assert!(status.starts_with("%twin: replaced by %"), "{status}");
    assert_eq!(follow("%five: u32"), (vec![], "%five: replaced by 5".into()));
}

#[test]
fn a_promoted_variable_is_said_to_be_so() {
    let input = "spirl 1
        func @f(%x: u32) -> u32 {
          %cell: ptr<Function, u32> = variable
          %unused = iadd %x, 1; store %cell, %x; %y = load %cell
          return %y
        }
        entry GLCompute @main
        func @main() mode LocalSize(1, 1, 1) { %r = call @f(1) }";
    let Some(mut browser) = Browser::open("promoted", &page_of(input, &["--passes", "promote-locals,dce"]))
    else {
        return;
    };
    for (name, fate) in [("%cell", "this variable was promoted"), ("%unused", "not in the program")] {
        browser.evaluate("document.querySelector('.pass').click()");
        browser.press("Escape 3").evaluate(&format!(
            "[...document.querySelectorAll('.symbol')].find((it) => it.textContent === '{name}').click()"
        ));
        let status = browser.press("ArrowRight ArrowRight ArrowRight").evaluate(STATUS);
        assert!(status.as_str().unwrap().starts_with(&format!("{name}: {fate}")), "{status}");
    }
}
