// The pages of media.js.
const escapeHtml = (text) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)

const page = (content) => `<!doctype html>
<html lang="en"><meta name="viewport" content="width=device-width"><title>Submit a talk</title>
<style>
  body { font: 1rem/1.5 system-ui; max-width: 24rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
  input { display: block; box-sizing: border-box; width: 100%; padding: .4rem 0; font: inherit }
  .issue { color: #b00020; min-height: 1.5rem; margin: 0 0 .5rem }
</style>
<h1>Submit a talk</h1>${content}`

export const messagePage = (text) => page(`<p role="status">${escapeHtml(text)}</p>`)

/** The form, with the text that was typed and each issue beside its input. No page can fill in a file input. */
export function formPage(token, form, issues = []) {
  function input(label, key, attributes) {
    const messages = new Set(issues.filter((issue) => issue.key === key).map(({ message }) => message))
    return `<label>${label}
      <input name="${key}" ${attributes} aria-describedby="${key}-issue" aria-invalid="${messages.size > 0}"></label>
      <p class="issue" id="${key}-issue">${escapeHtml([...messages].join('. '))}</p>`
  }
  const text = (label, key) => input(label, key, `value="${escapeHtml(form?.get(key) ?? '')}"`)
  return page(`<form method="post" enctype="multipart/form-data">
    <input type="hidden" name="token" value="${escapeHtml(token)}">
    ${text('Title', 'metadata.title')}
    ${text('Year', 'metadata.year')}
    ${input('Your picture', 'avatar', 'type="file" accept="image/png,image/jpeg"')}
    ${input('Papers (optional)', 'papers', 'type="file" accept="application/pdf" multiple')}
    ${input('Video', 'video', 'type="file" accept="video/mp4,video/webm"')}
    <button>Submit</button></form>`)
}
