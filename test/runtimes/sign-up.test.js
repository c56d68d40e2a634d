// The sign-up example, filled in with Chromium. SCREENSHOT names a file for a picture of the refused form.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { startExample } from '../support/examples.js'
import { launchChromium } from './tools.js'

const example = await startExample('sign-up.js')
const browser = await launchChromium()
after(async () => {
  await browser.close()
  example.stop()
})

test('each issue shows beside its input until the form is right', async () => {
  const page = await browser.newPage({ viewport: { width: 520, height: 820 } })
  const submit = () => Promise.all([page.waitForEvent('load'), page.getByRole('button').click()])
  const name = '"><b>Zoë</b>'
  await page.goto(example.address)
  await page.getByLabel('Email').fill('zoe')
  await page.getByLabel('Name').fill(name)
  await page.getByLabel('Age').fill('1,5')
  await page.getByLabel('security').check()
  await submit()
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT })

  const issues = await page.$$eval('[aria-invalid=true]', (inputs) =>
    inputs.map((input) => [input.name, input.parentElement.nextElementSibling.textContent]),
  )
  assert.deepEqual(Object.fromEntries(issues), {
    email: 'Enter an email address',
    password: 'Use at least 12 characters',
    'profile.age': 'Enter a whole number',
    terms: 'Accept the terms to go on',
  })

  await page.getByLabel('Email').fill('zoe@mail.example')
  await page.getByLabel('Password').fill('twelve or more')
  await page.getByLabel('Age').fill('30')
  await page.getByLabel('I accept').check()
  await submit()
  assert.deepEqual(await page.locator('h1, p').allTextContents(), [`Welcome, ${name}`, 'You will hear about security.'])
})
