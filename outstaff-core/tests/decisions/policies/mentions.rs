//! Who a comment mentions.

use outstaff_core::event::mentioned;

use super::teams::full_with;

#[test]
fn only_a_mention_in_prose_counts() {
    let pipeline = full_with("");
    for (text, expected) in [
        ("@sam", "Sam"),
        ("Ask @KIM, then (@sam).", "Kim Sam"),
        ("@sam @kim @sam", "Sam Kim"),
        ("@sam/@kim: look", "Sam Kim"),
        ("**@sam**, _@kim_ and @pia's plan", "Sam Kim Pia"),
        ("Спасибо, @sam… 🎉@kim", "Sam Kim"),
        ("@bob and @ada", "Bob Stone Ada"),
        ("sam, @samuel, @sam-bot, @mallory, @ sam, @", ""),
        ("Write to ops@sam or to x@sam.example", ""),
        ("Install @sam/tools from https://example.com/@kim", ""),
        ("Type `@sam` to call @kim", "Kim"),
        ("> @sam wrote this\n\n@kim look", "Kim"),
        ("```\n@sam\n```\n@kim\n  ~~~\n@pia", "Kim"),
        ("```@sam``` is how, @kim.\n@pia", "Kim Pia"),
        ("A stray ` does not hide @sam", "Sam"),
    ] {
        let names: Vec<_> = mentioned(pipeline.team(), text).into_iter().map(|member| member.name()).collect();
        assert_eq!(names.join(" "), expected, "in {text:?}");
    }
}
