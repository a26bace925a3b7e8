// Prints internal/pricing/table/prices.json: what pricing needs of @pydantic/genai-prices, one model a line.
import { readFileSync } from 'node:fs'
import { waitForUpdate } from '@pydantic/genai-prices'

const { version } = JSON.parse(readFileSync(new URL('node_modules/@pydantic/genai-prices/package.json', import.meta.url)))

function matcher(match) {
  const [[kind, value]] = Object.entries(match)
  if (kind === 'or' || kind === 'and') return { [kind]: value.map(matcher) }
  if (kind !== 'regex') return { [kind]: value.toLowerCase() }
  const excluded = /^\^\(\?!(.*)\)$/.exec(value) // Go's expressions cannot look ahead
  return excluded ? { not: { regex: `^(?:${excluded[1]})` } } : match
}

const dollars = (amount) => Number(amount.toFixed(12))

function rate([name, price]) {
  if (typeof price === 'number') return { name, usd: dollars(price) }
  if (price.tiers.length !== 1) throw new Error(`${name} has ${price.tiers.length} tiers`)
  return { name, usd: dollars(price.base), above: price.tiers[0].start, long_usd: dollars(price.tiers[0].price) }
}

const secondOfDay = (time) => Date.parse(`1970-01-01T${time}`) / 1000

function schedule({ constraint, when, prices }) {
  return {
    from: constraint?.start_date && Date.parse(constraint.start_date) / 1000,
    daily: constraint?.start_time && [secondOfDay(constraint.start_time), secondOfDay(constraint.end_time)],
    ...(when && condition(when)),
    rates: Object.entries(prices).map(rate),
  }
}

function condition(when) {
  const [[name, value], ...others] = Object.entries(when)
  if (others.length) throw new Error(`a variant has several conditions: ${JSON.stringify(when)}`)
  return { when: { name, value } }
}

function model(provider, listed) {
  const periods = (Array.isArray(listed.prices) ? listed.prices : [{ prices: listed.prices }]).map(schedule)
  const saysFree = /\bfree\b|zero token cost/i.test([listed.id, listed.name, listed.price_comments].join(' '))
  return {
    id: listed.id,
    match: matcher(listed.match),
    window: listed.context_window,
    free: (saysFree && periods.every((period) => !period.rates.length)) || undefined,
    // The package has this minimum in its README and its code, but not in its data.
    least_seconds: provider.id === 'groq' && listed.id.startsWith('whisper-large-v3') ? 10 : undefined,
    periods,
    variants: listed.price_variants?.map(schedule),
  }
}

function vendor(provider) {
  const head = JSON.stringify({
    id: provider.id,
    address: provider.api_pattern,
    names: provider.provider_match && matcher(provider.provider_match),
    maker: provider.model_match ? true : undefined,
    fallbacks: provider.fallback_model_providers,
  })
  const models = provider.models.map((listed) => JSON.stringify(model(provider, listed)))
  return `${head.slice(0, -1)},"models":[\n${models.join(',\n')}\n]}`
}

const vendors = (await waitForUpdate()).map(vendor)
console.log(`{"version":"${version}","vendors":[\n${vendors.join(',\n')}\n]}`)
