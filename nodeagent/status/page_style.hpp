#pragma once

#include <string_view>

namespace berth {

// The style sheet of all status pages. A job's colour comes from its --hue. On a phone, each row of a table
// becomes a block, and each cell shows its data-label.
inline constexpr std::string_view page_style = R"(
* { box-sizing: border-box }
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2026; background: #fff; max-width: 76rem; margin: 1.5rem auto;
       padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem; margin: 0 } h2 { font-size: 1.1rem; margin: 1.8rem 0 .4rem } p { margin: .4rem 0 }
a { color: #0b57b0 } small, thead, dt { color: #59626e; font-weight: 400 }
.fault { color: #a3261d; font-weight: 600; white-space: pre-line }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .35rem .9rem .35rem 0; border-bottom: 1px solid #dde1e6 }
td { min-width: 5.5rem } th, .tight { white-space: nowrap } .wide { width: 40% }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .3rem 1rem } dd { margin: 0 }
nav, .forms { display: flex; flex-wrap: wrap; gap: .3rem 1rem; margin: .5rem 0 } nav a { padding: .15rem 0 }
form { display: flex; gap: .3rem } input, button { font: inherit; padding: .25rem .5rem } input { width: 6.2rem }

.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(9.5rem, 1fr)); gap: .6rem; margin: 1rem 0 }
.figures > div { border: 1px solid #dde1e6; border-radius: 6px; padding: .5rem .7rem }
.figures b { display: block; font-size: 1.4rem; line-height: 1.3 }
.meter { display: block; height: 6px; margin: .2rem 0; background: linear-gradient(90deg, #2f6fbd var(--part), #dde1e6 0) }

.job { background-color: hsl(var(--hue) 65% 80%); color: #1c2026; text-decoration: none }
.other { background-color: #e3e6ea; color: #59626e }
.suspended { background-image: repeating-linear-gradient(90deg, #fff8 0 2px, #0000 2px 5px); font-style: italic }
.free { border: 1px solid #a9b1bb } .outside { background: #59626e }
.down { background: repeating-linear-gradient(45deg, #fff 0 3px, #d98880 3px 4px) }
.tile { display: inline-block; min-width: max(1.7em, var(--digits, 1) * 1ch + 6px); height: 1.7em; margin: 1px; padding: 0 3px;
        border-radius: 3px; font-size: 12px; line-height: 1.7em; text-align: center; vertical-align: middle; white-space: nowrap }
.id { display: inline-block; padding: 0 .4em; border-radius: 3px; white-space: nowrap; text-decoration: underline }
.legend { color: #59626e; font-size: 13px } .legend > span { display: inline-block; margin-right: 1em }

.timeline { display: grid; grid-template-columns: fit-content(25%) 1fr; gap: 3px .6rem; font-size: 13px; align-items: center }
.axis { position: relative; height: 1.4em; color: #59626e }
.axis span { position: absolute; padding-left: 3px; border-left: 1px solid #a9b1bb; white-space: nowrap }
.track { position: relative; overflow: hidden; background-color: #f5f6f8; box-shadow: inset 0 0 0 1px #e8eaee }
.track > * { position: absolute; min-width: 2px; overflow: hidden; white-space: nowrap; font-size: 11px; line-height: 13px;
             text-indent: 3px }
.track .job { box-shadow: inset -1px -1px #fff } .load { bottom: 0; background: #2f6fbd; box-shadow: 1px 0 #2f6fbd }
.reserved { background-color: hsl(var(--hue) 65% 94%); border: 1px dashed hsl(var(--hue) 50% 32%) }
.reservation { background: repeating-linear-gradient(135deg, #8a5a0040 0 2px, #ffd98a30 2px 6px); color: #5c3d00 }
.track .reservation { text-align: right; padding-right: 3px }

@media (max-width: 46rem) {
  body { margin: 1rem auto; padding: 0 .75rem }
  thead { display: none } table, tbody { display: block }
  tr { display: flex; flex-wrap: wrap; gap: .1rem .8rem; padding: .5rem 0; border-bottom: 1px solid #dde1e6 }
  td { min-width: 0; padding: 0; border: 0 } td:empty { display: none } td:first-child { font-weight: 600 }
  .tight { white-space: normal } .wide { width: 100% }
  td[data-label]::before { content: attr(data-label) " "; color: #59626e; font-size: 13px }
}
)";

}  // namespace berth
