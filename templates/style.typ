// The look of each part of the PDF. Every argument that holds text is a plain string.
#let ink = rgb("#1c2733")
#let grey = rgb("#586471")
#let rule = 0.5pt + rgb("#d3d9df")
#let tint = rgb("#f4f6f8")
#let accent = rgb("#14456e")
#let purple = rgb("#5b2a86")
#let sans = "DejaVu Sans"

#let tone(name) = if name in ("failed", "missed", "not run", "problem") {
  (rgb("#a3211a"), rgb("#fbe9e7"))
} else if name in ("inconclusive", "warning", "caution") {
  (rgb("#8a5a00"), rgb("#fdf1d6"))
} else if name == "pass" {
  (rgb("#17663a"), rgb("#e1f3e7"))
} else {
  (rgb("#4a5663"), rgb("#e9edf1"))
}

#let badge(verdict) = box(
  fill: tone(verdict).last(), radius: 2pt, inset: (x: 3.5pt), outset: (y: 2.2pt),
  text(font: sans, size: 6.5pt, weight: "bold", fill: tone(verdict).first(), verdict.replace(" ", "\u{a0}")),
)
#let note(body) = block(above: 5pt, text(size: 8.5pt, fill: grey, body))
#let paragraph(body) = block(sticky: true, par(body))
#let subtitle(title) = if title != "" { block(above: 12pt, below: 6pt, sticky: true, strong(title)) }

#let logo(file) = block(below: 10pt, image(file, height: 11mm, alt: "Logo"))

#let banner(mark, meaning) = block(
  width: 100%, fill: purple, inset: (x: 10pt, y: 6pt), radius: 2pt, spacing: 6pt,
  text(fill: white)[#strong(mark + ".") #meaning],
)

#let outcome(verdict, title, body) = block(
  width: 100%, fill: tone(verdict).last(), stroke: (left: 4pt + tone(verdict).first()), inset: 10pt, above: 8pt,
  stack(spacing: 8pt, text(font: sans, size: 13pt, weight: "bold", fill: tone(verdict).first(), title), body),
)

#let finding(kind, topic, scope, body) = block(
  stroke: (left: 2pt + if kind == "fact" { rgb("#b4c3d1") } else { tone(kind).first() }),
  inset: (left: 8pt, y: 1.5pt), spacing: 7pt, breakable: false,
  {
    if topic != "" {
      text(fill: if kind == "fact" { ink } else { tone(kind).first() }, strong(topic))
      if scope != "" { text(fill: grey, " (" + scope + ")") }
      ": "
    }
    body
  },
)

#let code(body, caption) = {
  if caption != "" { block(below: 4pt, sticky: true, text(size: 8.5pt, fill: grey, caption)) }
  block(width: 100%, fill: tint, inset: 6pt, raw(body, block: true))
}

#let cell(body, small, verdict, anchor) = {
  if anchor != "" { link(label(anchor), body) } else { body }
  if verdict != none { if body != "" { h(4pt) }; badge(verdict) }
  if small != "" { linebreak(); text(size: 7.8pt, fill: grey, small) }
}

#let data-table(title, columns, rows, footnote) = {
  subtitle(title)
  set text(size: 9.2pt, number-width: "tabular")
  set par(leading: 0.45em)
  set table.cell(breakable: false)
  let titles = columns.map(column => strong(column.title))
  let has-header = columns.any(column => column.title != "")
  let body = table(
    columns: columns.map(column => if column.holds == "prose" { 1fr } else { auto }),
    align: columns.map(column => if column.holds == "number" { right } else { left }),
    stroke: (x, y) => (bottom: rule),
    fill: (x, y) => if has-header and y == 0 { tint },
    inset: (x: 5pt, y: 4pt),
    ..if has-header { (table.header(..titles),) },
    ..rows.flatten(),
  )
  layout(page => block(breakable: measure(body, width: page.width).height > 7cm, body))
  if footnote != "" { note(footnote) }
}

#let picture(svg, inches, description) = image(bytes(svg), format: "svg", width: inches * 1in, alt: description)

#let chart(number, title, caption, panels, legend) = block(width: 100%, breakable: false, spacing: 12pt, {
  let columns = if panels.first().width.length > 3.5in { 1 } else { calc.min(panels.len(), 2) }
  align(center, grid(columns: columns, column-gutter: 6pt, ..panels))
  if legend != none { block(width: 100%, spacing: 2pt, align(center, legend)) }
  note[#text(fill: ink, strong("Figure " + str(number) + ". " + title + ".")) #caption]
})

#let section(level, anchor, title, verdict) = [
  #heading(level: level, { title; if verdict != none { h(8pt); box(baseline: -1pt, badge(verdict)) } })#label(anchor)
]

#let report(title, marks, footer, body) = {
  set document(title: title)
  set text(font: ("Libertinus Serif", sans), size: 10.2pt, fill: ink, lang: "en")
  set par(leading: 0.55em, spacing: 0.9em)
  set page(
    paper: "a4",
    margin: (x: 19mm, top: 19mm, bottom: 20mm),
    header: align(right, text(font: sans, size: 7.5pt, weight: "bold", fill: purple, upper(marks))),
    footer: context text(size: 8.5pt, fill: grey)[#footer #h(1fr) #counter(page).display("1 / 1", both: true)],
  )
  show raw: set text(font: "DejaVu Sans Mono", size: 7.2pt)
  show heading: set text(font: sans, fill: accent)
  show heading.where(level: 1): it => block(
    width: 100%, above: 22pt, below: 10pt, inset: (bottom: 5pt), stroke: (bottom: 1pt + accent), sticky: true,
    text(size: 13pt, it.body),
  )
  show heading.where(level: 2): it => block(above: 16pt, below: 8pt, sticky: true, text(size: 10.5pt, it.body))
  // A long path or name may break anywhere, or it would run out of its column.
  show regex("[^\\s]{28,}"): it => it.text.clusters().map(box).join()
  // Ranges and rates stay on one line.
  show regex("[0-9][0-9.,]*–[0-9.,]*[0-9]|\\b[A-Za-z]+/s\\b"): box
  body
}
