// Writes a runbook entry. What was typed outlasts a clash, a reload and a session that expires.
import { call, get, post } from "./api.js";
import { field, fill, h, heading, notice, problem, select, toast } from "./dom.js";
import { readDraft, removeDraft, writeDraft } from "./drafts.js";
import { changedFields, differences, entryPath, labels, pairs, sections } from "./entry.js";
import { entryLink } from "./words.js";

const blank = { ...Object.fromEntries(Object.keys(labels).map((name) => [name, ""])), tags: [], patterns: [] };

function typed(form) {
  const values = Object.fromEntries(new FormData(form));
  const items = (text, separator) => text.split(separator).map((item) => item.trim()).filter(Boolean);
  return { ...values, tags: items(values.tags, ","), patterns: items(values.patterns, "\n") };
}

function controls(entry) {
  return [
    field(labels.message, h("input", { name: "message", required: true, maxlength: 1000, value: entry.message }), "What the engine prints, or the symptom if it prints nothing."),
    h("div.pair",
      field(labels.pair, select({ name: "pair", required: true, value: entry.pair }, { "": "Choose…", ...pairs })),
      field(labels.pairRemark, h("input", { name: "pairRemark", value: entry.pairRemark }))),
    Object.entries(sections).map(([name, label]) => field(label,
      h("textarea", { name, rows: name === "fix" ? 5 : 2, required: name === "fix", value: entry[name] }),
      name === "fix" && "Required. Texts are Markdown. In a diagnosis, LOCK_ID and ADDRESS are filled in.")),
    field(labels.tags, h("input", { name: "tags", value: entry.tags.join(", ") }), "Separated by commas."),
    field(labels.patterns, h("textarea.mono", { name: "patterns", rows: 2, spellcheck: "false", value: entry.patterns.join("\n") }),
      "One a line: phrases joined by & (all of) or | (any of). Without any, the message itself is matched."),
    !entry.etag && field("ID", h("input", { name: "id", maxlength: 64, value: entry.id }), "Lower-case letters, digits and hyphens. Left empty, it is made from the message."),
  ];
}

// clashNotice tells what others changed between start and base. Where the form
// would undo that, it cannot be sent until its author has agreed to.
function clashNotice(start, base, mine) {
  const editor = base.editor || "someone";
  const contested = changedFields(start, base).filter((name) => changedFields(base, mine).includes(name));
  return [
    notice("warn", `Not saved: ${editor} changed this entry meanwhile`,
      "Their change is below. The form has your text in the fields that you changed, and theirs in the rest. Check it, and save again."),
    differences(start, base),
    contested.length > 0 && h("label.consent", h("input", { type: "checkbox", required: true }),
      `Replace ${editor}'s text with the form's in: ${contested.map((name) => labels[name]).join(", ")}`),
  ];
}

export async function editorView(root, { id, signal }) {
  const draft = readDraft(id);
  // base is the entry that the form is laid over, whose etag guards the save.
  let base = draft?.base ?? (id ? await get(entryPath(id), {}, signal) : blank);
  // start is the entry that the typing started from. It differs from base after a clash.
  const start = draft?.start ?? base;
  const fields = h("div.stack", controls({ ...base, ...draft?.typed }));
  const clash = h("div.stack");
  const failure = h("div.stack");
  const save = h("button.primary", "Save");
  const keepDraft = () => writeDraft(id, { start, base, typed: typed(form) });
  const showClash = () => fill(clash, start.etag !== base.etag && clashNotice(start, base, typed(form)));

  // rebase lays this person's changes over the entry as it now is, for them to check.
  const rebase = async () => {
    const [theirs, mine] = [await get(entryPath(id), {}, signal), typed(form)];
    const kept = Object.fromEntries(changedFields(base, mine).map((name) => [name, mine[name]]));
    base = theirs;
    fill(fields, controls({ ...theirs, ...kept }));
    keepDraft();
    showClash();
    clash.scrollIntoView({ block: "nearest" });
  };
  const onsubmit = async (event) => {
    event.preventDefault();
    save.disabled = true;
    try {
      const saved = await (id ? call("PATCH", entryPath(id), { body: { ...typed(form), etag: base.etag } }) : post("v1/runbook/entries", typed(form)));
      removeDraft(id);
      toast("Saved.");
      location.hash = entryLink(saved.id);
    } catch (error) {
      fill(failure, id && error.reason === "CONFLICT" ? await rebase().catch(problem) : problem(error));
      failure.scrollIntoView({ block: "nearest" });
    }
    save.disabled = false;
  };
  const form = h("form.card.padded.stack", { onsubmit, oninput: keepDraft }, fields, clash, failure,
    h("div.tools", save, h("a.button", { href: id ? entryLink(id) : "#/runbook", onclick: () => removeDraft(id) }, "Discard")));
  fill(root, heading(id ? `Edit ${id}` : "New entry"),
    draft && h("p.hint", "This is your unsaved draft."),
    base.origin === "ORIGIN_BUILT_IN" && h("p.hint", "This entry is built in. Saving makes a team entry that stands in its place."),
    form);
  showClash();
}
