//! The stages of a graphics pipeline, compiled together.

use spirl::{Error, Level, Module, Options};
use spirl_testkit::{draw, glslang, validate};

const VERTEX: &str = "#version 450
    layout(location = 0) out vec4 tint;
    layout(location = 1) out vec3 unread;
    layout(location = 2) out vec2 fixed_and_not;
    layout(location = 2, component = 2) out float beside;
    layout(location = 3) flat out int mode;
    layout(location = 4) out Block { vec2 used; mat2 turn; float last[2]; } block;
    layout(location = 9) out float twice;
    void main() {
      vec2 at = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
      gl_Position = vec4(at * 4 - 1, 0, 1);
      tint = vec4(at, sin(at.x), 1);
      unread = vec3(cos(at), 1);
      fixed_and_not = vec2(0.25, at.y);
      beside = at.x / 2;
      mode = 2;
      block.used = at.yx;
      block.turn = mat2(tan(at.x));
      block.last[0] = at.x;
      block.last[1] = at.y;
      twice = 0;
      if (at.x > 0) twice = 0.5;
    }";
const FRAGMENT: &str = "#version 450
    layout(location = 0) in vec4 tint;
    layout(location = 1) in vec3 unread;
    layout(location = 2) in vec2 fixed_and_not;
    layout(location = 2, component = 2) in float beside;
    layout(location = 3) flat in int mode;
    layout(location = 4) in Block { vec2 used; mat2 turn; float last[2]; } block;
    layout(location = 9) in float twice;
    layout(location = 0) out vec4 colour;
    void main() {
      colour = vec4(tint.xy + block.used, dot(fixed_and_not, vec2(1)) + twice, beside + block.last[int(gl_FragCoord.x) & 1]);
      if (mode != 2) colour.rgb = exp(unread);
    }";

fn stages(sources: &[(&str, &str)]) -> Option<Vec<Vec<u32>>> {
    sources.iter().map(|(stage, source)| glslang(&["-S", stage], source)).collect()
}

fn together(stages: &[Vec<u32>], level: Level) -> Result<Vec<Vec<u32>>, (usize, Error)> {
    let mut modules: Vec<Module> = stages.iter().map(|words| spirl::read(words).unwrap()).collect();
    let all = spirl::compile_stages(&mut modules, &Options::new().level(level).verify_each(true))?;
    all.iter().for_each(|words| validate(words, "vulkan1.0"));
    Ok(all)
}

fn text(words: &[u32]) -> String {
    spirl::disassemble(words).unwrap()
}

#[test]
fn dead_varyings_go_and_the_picture_stays() {
    let Some(before) = stages(&[("frag", FRAGMENT), ("vert", VERTEX)]) else { return };
    let after = together(&before, Level::Speed).unwrap();
    for (stage, gone) in
        [(0, &["%unread", "%mode", " Exp "][..]), (1, &["%unread", "%mode", " Sin ", " Cos ", " Tan "])]
    {
        let (old, new) = (text(&before[stage]), text(&after[stage]));
        assert!(gone.iter().all(|it| old.contains(it) && !new.contains(it)), "{new}");
    }
    let Some(expected) = draw(&before[1], &before[0]) else { return };
    assert!(expected.iter().collect::<std::collections::HashSet<_>>().len() > 100, "the picture is flat");
    for stages in [after, together(&before, Level::None).unwrap()] {
        assert_eq!(draw(&stages[1], &stages[0]).unwrap(), expected);
    }
}

#[test]
fn what_is_not_read_goes_from_every_stage_before() {
    let vertex = "#version 450
        layout(location = 0) in float x; layout(location = 0) out float a; layout(location = 1) out float b;
        void main() { a = sin(x); b = cos(x); }";
    let geometry = "#version 450
        layout(points) in; layout(points, max_vertices = 1) out;
        layout(location = 0) in float a[]; layout(location = 1) in float b[];
        layout(location = 0) out float c; layout(location = 1) out float d;
        void main() { c = a[0]; d = b[0]; EmitVertex(); }";
    let fragment = "#version 450
        layout(location = 1) in float d; layout(location = 0) out float colour; void main() { colour = d; }";
    let captured = geometry.replace("location = 0) out", "location = 0, xfb_offset = 0) out");
    for (geometry, keeps) in [(geometry, false), (&captured, true)] {
        let Some(before) = stages(&[("vert", vertex), ("geom", geometry), ("frag", fragment)]) else {
            return;
        };
        let first = text(&together(&before, Level::Speed).unwrap()[0]);
        assert_eq!((first.contains(" Sin "), first.contains(" Cos ")), (keeps, true), "{first}");
    }
}

#[test]
fn interfaces_that_disagree_are_named() {
    for (input, complaint) in [
        (
            "layout(location = 10) in float wrong;",
            "`wrong` has f32 at location 10, component 0, and the Vertex stage has no",
        ),
        ("layout(location = 1, component = 3) in float wrong;", "location 1, component 3"),
        ("layout(location = 3) in float wrong;", "writes i32 there, in `mode`"),
    ] {
        let fragment =
            format!("#version 450\n{input} layout(location = 0) out float c; void main() {{ c = wrong; }}");
        let Some(both) = stages(&[("vert", VERTEX), ("frag", &fragment)]) else { return };
        let (position, error) = together(&both, Level::Speed).unwrap_err();
        assert!(position == 1 && error.message().replace('@', "").contains(complaint), "{error}");
        let (_, error) = together(&[both[0].clone(), both[0].clone()], Level::Speed).unwrap_err();
        assert_eq!(error.message(), "a Vertex stage can't follow a Vertex stage");
    }
}
