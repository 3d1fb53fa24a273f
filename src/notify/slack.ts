import { printable } from '../support/text.ts';
import { factsOf, type Message, titleOf } from './message.ts';

const LONGEST_HEADER = 150;
const LONGEST_SECTION = 3000;
const LONGEST_FIELD = 2000;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** The body for an incoming webhook. No part of it is read as markup, so nothing in it can mention anybody. */
export function slackBody(message: Message): object {
  const title = titleOf(message);
  return {
    // What a phone's notification shows.
    text: escaped(`${title}. ${message.message}`, LONGEST_SECTION),
    mrkdwn: false,
    link_names: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      { type: 'header', text: plain(title, LONGEST_HEADER) },
      { type: 'section', text: plain(message.message, LONGEST_SECTION) },
      { type: 'context', elements: factsOf(message).map((fact) => plain(fact, LONGEST_FIELD)) },
      ...(message.link ? [linkTo(message.link)] : []),
    ],
  };
}

function plain(text: string, longest: number) {
  return { type: 'plain_text', text: escaped(text, longest), emoji: false };
}

/** Slack's limits count the escapes, and one that is cut in two would show. */
function escaped(text: string, longest: number): string {
  const whole = text.replace(/[&<>]/g, (character) => ENTITIES[character] ?? '');
  // A character beyond Latin-1 in a pattern would double the memory that the bundle's text takes.
  return printable(whole, longest).replace(/&[a-z]*\u2026$/, '…');
}

function linkTo(url: string) {
  return { type: 'actions', elements: [{ type: 'button', text: plain('Open in Temporal', LONGEST_HEADER), url }] };
}
