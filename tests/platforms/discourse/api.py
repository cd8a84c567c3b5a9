"""The fake forum's HTTP API, with the limits and errors that Discourse documents."""

import json
import math
import time
from collections import Counter, defaultdict, deque
from itertools import islice

from aiohttp import web

from tests.platforms.discourse.forum import without_comments

KEY = "9f" * 32
_TOPICS_A_PAGE = 30
_TIPS = "<!-- answerpin tips "


def failure(status, text, kind="invalid_access", **more):
    kinds = {
        400: web.HTTPBadRequest,
        403: web.HTTPForbidden,
        404: web.HTTPNotFound,
        422: web.HTTPUnprocessableEntity,
        429: web.HTTPTooManyRequests,
    }
    body = {"errors": [text], "error_type": kind} | more
    return kinds[status](text=json.dumps(body), content_type="application/json")


def limited(text, seconds):
    wait = math.ceil(seconds)
    error = failure(429, text, "rate_limit", extras={"wait_seconds": wait})
    error.headers["Retry-After"] = str(wait)
    return error


def not_found():
    return failure(404, "The requested URL or resource could not be found.", "not_found")


def forbidden():
    return failure(403, "You are not permitted to view the requested resource.")


class Api:
    """`requests` holds the latest (method, path, query, body); `quiet_seconds` is the longest wait for one."""

    def __init__(self, forum, announce):
        self.forum = forum
        self.key = KEY
        self.quiet_seconds = 0.0
        self.post_seconds = 5
        self.topic_seconds = 15
        self.shortest_post = 20
        self.messages_a_day = 20
        self.edit_seconds = 30 * 86_400
        self.moderates = False
        self.before_post = None
        self.outage = None
        self.down_until = 0.0
        self.repeats = False
        self.writes, self.queue = [], {}
        self.requests, self.counts = deque(maxlen=2000), Counter()
        self.faults = defaultdict(deque)
        self._announce = announce
        self._started = []
        self._memo, self._said, self._last_post, self._last_call = {}, {}, 0.0, None
        self.app = web.Application(middlewares=[self._gate])
        self.app.add_routes(
            [
                web.get("/session/current.json", self._session),
                web.get("/posts.json", self._latest),
                web.post("/posts.json", self._create),
                web.put(r"/posts/{id:\d+}.json", self._update),
                web.delete(r"/posts/{id:\d+}.json", self._destroy),
                web.delete(r"/review/{id:\d+}.json", self._unqueue),
                web.get(r"/t/{id:\d+}.json", self._topic),
                web.delete(r"/t/{id:\d+}.json", self._destroy_topic),
                web.get(r"/t/{id:\d+}/posts.json", self._topic_posts),
                web.get(r"/c/{id:\d+}/show.json", self._category),
                web.get(r"/c/{slug:.+}/{id:\d+}.json", self._category_topics),
                web.get(r"/c/{slug:.+}/{id:\d+}/l/{view:latest}.json", self._category_topics),
                web.get("/topics/private-messages-sent/{name}.json", self._sent),
                web.get("/topics/private-messages/{name}.json", self._inbox),
                web.get("/composer/mentions.json", self._mentions),
                web.post("/solution/{action:accept|unaccept}.json", self._solution),
                web.get("/site/settings.json", self._settings),
                web.get("/tags/filter/search.json", self._search_tags),
                web.put(r"/t/{id:\d+}/tags.json", self._retag),
                web.put(r"/t/{id:\d+}/reset-bump-date.json", self._reset_bump),
                web.put(r"/t/{id:\d+}/status.json", self._status),
                web.get("/u/{name}.json", self._profile),
                web.get("/groups/{name}/members.json", self._group_members),
                web.get(r"/discourse-reactions/posts/{id:\d+}/reactions-{view:users|users-list}.json", self._reactors),
            ]
        )

    @web.middleware
    async def _gate(self, request, handler):
        if time.monotonic() < self.down_until:
            request.transport.abort()
            return web.Response()
        if self.outage:
            return web.Response(status=self.outage, text="<html>nginx</html>", content_type="text/html")
        body = await request.json() if request.body_exists else None
        self.requests.append((request.method, request.path, request.query, body))
        if (request.headers.get("Api-Key"), request.headers.get("Api-Username")) != (self.key, self.forum.bot.username):
            raise failure(403, "The API username or key is invalid.")
        kind = self._kind(request, body)
        self.counts[kind] += 1
        now = time.monotonic()
        self.quiet_seconds, self._last_call = max(self.quiet_seconds, now - (self._last_call or now)), now
        status, applied = self.faults[kind].popleft() if self.faults[kind] else (None, False)
        if status is None or applied:
            response = await handler(request)
        if status == 429:
            self.counts["limited"] += 1
            headers = {"Retry-After": "1", "Discourse-Rate-Limit-Error-Code": "admin_api_key_rate_limit"}
            return web.Response(status=429, text="Slow down, too many requests.", headers=headers)
        return web.Response(status=status, text="Oops") if status else response

    def _kind(self, request, body):
        if request.path.startswith("/solution/"):
            return "unpin" if "unaccept" in request.path else "pin"
        if request.method == "PUT" and request.path.startswith("/t/"):
            return request.path.rpartition("/")[2].removesuffix(".json")
        if request.method == "POST":
            topic = self.forum.topics.get(body.get("topic_id"))
            return "post" if (topic and topic.category) or _TIPS in body["raw"] else "message"
        return {"PUT": "edit", "DELETE": "delete"}.get(request.method, "read" if request.path[:3] == "/t/" else "list")

    def _seen_topic(self, key):
        topic = self.forum.topics.get(int(key))
        if topic is None or not self.forum.shows(topic, self.forum.bot):
            raise not_found()
        return topic

    def _seen_post(self, key):
        post = self.forum.posts.get(int(key))
        if post is None or (post.deleted and not self.forum.bot.staff):
            raise not_found()
        if not self.forum.shows(post.topic, self.forum.bot):
            raise forbidden()
        return post

    def _seen_category(self, request):
        category = self.forum.categories.get(int(request.match_info["id"]))
        if category is None or not category.shows(self.forum.bot):
            raise not_found()
        return category

    async def _session(self, _):
        bot = self.forum.bot
        rights = {"admin": bot.admin, "moderator": bot.moderator, "trust_level": bot.trust_level}
        return web.json_response({"current_user": bot.json() | rights})

    async def _latest(self, request):
        forum = self.forum
        top = min(int(request.query.get("before", forum.last_post + 1)) - 1, forum.last_post)
        posts = (forum.posts[key] for key in range(top, 1000, -1))
        public = (p for p in posts if p.topic.category and p.topic.visible and not p.topic.deleted)
        listed = (p for p in public if p.kind == 1 and not (p.deleted or p.hidden) and forum.shows(p.topic, forum.bot))
        page = [forum.post_json(post, listed=True) for post in islice(listed, 50)]
        return web.json_response({"latest_posts": page * (2 if self.repeats else 1)})

    async def _topic(self, request):
        topic = self._seen_topic(request.match_info["id"])
        return web.json_response(self.forum.topic_json(topic, raw=request.query.get("include_raw") == "true"))

    async def _topic_posts(self, request):
        topic, raw = self._seen_topic(request.match_info["id"]), request.query.get("include_raw") == "true"
        asked = (self.forum.posts[int(key)] for key in request.query.getall("post_ids[]")[:20])
        posts = [self.forum.post_json(post, raw=raw) for post in asked if post.topic is topic and not post.deleted]
        return web.json_response({"post_stream": {"posts": posts}, "id": topic.id})

    async def _category(self, request):
        it = self._seen_category(request)
        shown = {"id": it.id, "name": it.slug.title(), "slug": it.slug, "read_restricted": it.readers is not None}
        permission = None if it.read_only else 1
        return web.json_response(
            {"category": shown | {"topic_url": f"/t/about/{it.about.id}", "permission": permission}}
        )

    async def _category_topics(self, request):
        category = self._seen_category(request)
        if request.match_info["slug"] != category.path:
            path = request.path.replace(request.match_info["slug"], category.path, 1)
            raise web.HTTPMovedPermanently(f"{request.url.origin()}{path}")
        if request.match_info.get("view", category.default_view) == "top":
            return self._page(request, (topic for topic in category.active.values() if topic.posts_count > 3))
        if request.query.get("order") == "created":
            topics = sorted(category.active.values(), key=lambda t: t.id, reverse=request.query["ascending"] != "true")
            return self._page(request, topics)
        unpinned = (topic for topic in reversed(category.active.values()) if not topic.pinned)
        return self._page(request, (topic for part in ([category.about], unpinned) for topic in part))

    async def _inbox(self, request):
        if request.match_info["name"] != self.forum.bot.username:
            raise not_found()
        return self._page(request, reversed(self.forum.inbox.values()))

    async def _sent(self, request):
        bot = self.forum.bot
        sent = (t for t in self.forum.topics.values() if bot in t.members and any(p.user is bot for p in t.posts))
        return self._page(request, sorted(sent, key=lambda topic: -topic.bumped))

    def _page(self, request, topics):
        if most := int(request.query.get("max_posts", 0)):
            topics = (topic for topic in topics if topic.posts_count <= most)
        number = int(request.query.get("page", 0))
        start = number * _TOPICS_A_PAGE
        page = list(islice((topic for topic in topics if not topic.deleted), start, start + _TOPICS_A_PAGE))
        more = {"more_topics_url": f"{request.path[:-5]}?page={number + 1}"} if len(page) == _TOPICS_A_PAGE else {}
        return web.json_response({"topic_list": {"topics": list(map(self.forum.listed_json, page))} | more})

    async def _mentions(self, request):
        topic = self._seen_topic(request.query["topic_id"])
        users = [self.forum.users[name] for name in request.query.getall("names[]") if name in self.forum.users]
        reasons = {user.username: "category" for user in users if not self.forum.shows(topic, user)}
        return web.json_response({"users": [user.username for user in users], "user_reasons": reasons})

    async def _create(self, request):
        """The same request within two minutes gets the first one's answer, also if that was a rejection."""
        text, now = await request.text(), time.monotonic()
        if self.before_post:
            self.before_post()
        while self._memo and next(iter(self._memo.values()))[0] < now - 120:
            del self._memo[next(iter(self._memo))]
        if text not in self._memo:
            try:
                self._memo[text] = now, 200, self._new_post(json.loads(text), now)
            except web.HTTPUnprocessableEntity as rejection:
                self._memo[text] = now, 422, json.loads(rejection.text)
        _, status, answer = self._memo[text]
        return web.json_response(answer, status=status)

    def _new_post(self, body, now):
        forum, bot, raw = self.forum, self.forum.bot, body["raw"]
        no_bump = body.get("no_bump") == "true"  # Discourse ignores a JSON true.
        if no_bump and not bot.trusted:
            raise failure(400, "You supplied invalid parameters to the request: no_bump", "invalid_parameters")
        topic = forum.topics.get(body.get("topic_id"))
        if "topic_id" in body and not (topic and forum.may_reply(topic, bot)):
            raise failure(422, "Something has gone wrong. Perhaps this topic was closed or deleted?")
        self._validate(raw, private=not (topic and topic.category))
        if topic is None:
            to = forum.users.get(body.get("target_recipients"))
            if body.get("archetype") != "private_message" or not (to and (to.takes_messages or bot.staff)):
                raise failure(422, "One of the recipients does not accept messages.")
        if not bot.staff:
            if (wait := self._last_post + self.post_seconds - now) > 0:
                raise limited("You're replying a bit too quickly.", wait)
            if topic is None:
                self._limit_conversations(now)
            if self._said.get(raw, -300) > now - 300:
                raise failure(422, "Body is too similar to what you recently posted")
            if (
                topic
                and topic.category
                and topic.posts[0].user is not bot
                and all(p.user is bot for p in topic.posts[-3:])
            ):
                raise failure(422, "No more than 3 consecutive replies are allowed.")
            self._said[raw] = self._last_post = now
            if self.moderates and topic and topic.category:
                self.queue[forum.last_post] = topic, raw
                return {"action": "enqueued", "success": True, "pending_post": {"id": forum.last_post, "raw": raw}}
        if topic is None:
            self._started.append(now)
            topic = forum.open(body["title"], members=[bot, to])
        post = forum.write(topic, bot, raw, reply_to=body.get("reply_to_post_number"), bump=not no_bump)
        self._wrote("post" if topic.category or _TIPS in raw else "message", "post_created", post)
        return forum.post_json(post, raw=True)

    def _limit_conversations(self, now):
        """Each limit is a sliding window, and a refused attempt counts towards neither."""
        for most, seconds in ((1, self.topic_seconds), (self.messages_a_day, 86_400)):
            if len(self._started) >= most and (wait := self._started[-most] + seconds - now) > 0:
                raise limited("You've performed this action too many times.", wait)

    def _validate(self, raw, *, private=False):
        shown = without_comments(raw)
        if not (10 if private else self.shortest_post) <= len(shown) <= 32_000 or len(set(shown)) < 7:
            raise failure(422, f"Body is too short (minimum is {self.shortest_post} characters)")

    async def _update(self, request):
        post, body, bot = self._seen_post(request.match_info["id"]), await request.json(), self.forum.bot
        assert post.user is bot
        if not bot.staff and time.time() - post.created > self.edit_seconds:
            raise failure(422, "That post was created too long ago. It can no longer be edited or deleted.")
        self._validate(body["post"]["raw"])
        self.forum.revise(post, body["post"]["raw"])
        if post is post.topic.posts[-1] and not (body.get("bypass_bump") and bot.trusted):
            self.forum.bump(post.topic, time.time())
        self._wrote("edit", "post_edited", post)
        return web.json_response({"post": self.forum.post_json(post, raw=True)})

    async def _destroy(self, request):
        post = self._seen_post(request.match_info["id"])
        assert post.user is self.forum.bot
        if post.deleted or post.withdrawn or post.number == 1:
            raise forbidden()
        self.forum.remove(post, self.forum.bot)
        self._wrote("delete", "post_destroyed", post)
        return web.Response()

    async def _destroy_topic(self, request):
        topic = self._seen_topic(request.match_info["id"])
        assert topic.posts[0].user is self.forum.bot
        if not topic.may_delete(self.forum.bot):
            raise failure(422, "There was an error deleting that topic.")
        self.forum.remove(topic.posts[0], self.forum.bot)
        self._wrote("delete", "post_destroyed", topic.posts[0])
        return web.Response()

    async def _unqueue(self, request):
        if not self.forum.bot.admin:
            raise forbidden()
        del self.queue[int(request.match_info["id"])]
        return web.json_response({"success": "OK"})

    async def _solution(self, request):
        post = self._seen_post((await request.json())["id"])
        if not self.forum.may_accept or post.number == 1 or post.kind != 1:
            raise forbidden()
        if request.match_info["action"] == "accept":
            self.forum.accept(post, self.forum.bot)
            self._wrote("pin", "accepted_solution", post)
        elif post in post.topic.accepted or self.forum.solved_year == 2025:
            post.topic.accepted = {}  # In 2025, whichever post was named.
            self._wrote("unpin", "unaccepted_solution", post)
        return web.json_response({"success": "OK"})

    async def _settings(self, _):
        forum = self.forum
        settings = {"max_tags_per_topic": forum.most_tags, "discourse_reactions_enabled": forum.has_reactions}
        return web.json_response(settings | {"tagging_enabled": forum.has_tags})

    def _allowed_tags(self, category):
        return [name for name in self.forum.tags if category.allowed_tags is None or name in category.allowed_tags]

    async def _search_tags(self, request):
        forum, is_new = self.forum, self.forum.solved_year > 2025
        if not forum.has_tags:
            raise not_found()
        allowed = self._allowed_tags(forum.categories[int(request.query["categoryId"])])
        found = [name for name in forum.tags if request.query["q"].lower() in name and (is_new or name in allowed)]
        results = [
            forum.tag_json(name) | ({} if name in allowed else {"disabled": True}) if is_new else {"id": name}
            for name in found
        ]
        return web.json_response({"results": results})

    async def _retag(self, request):
        """The list replaces the topic's. What is past the limit or not allowed is dropped without a word."""
        forum, topic, tags = self.forum, self._seen_topic(request.match_info["id"]), (await request.json())["tags"]
        if not (forum.has_tags and forum.may_tag and forum.may_edit(topic, forum.bot)):
            raise forbidden()
        if not all(isinstance(tag, dict if forum.solved_year > 2025 else str) for tag in tags):
            raise web.HTTPInternalServerError
        names = [tag if isinstance(tag, str) else forum.tags[tag["id"] - 1] for tag in tags]
        if {"solved", "unsolved"} <= set(names):
            raise failure(422, "The tags solved, unsolved cannot be used simultaneously.")
        forum.retag(topic, [name for name in self._allowed_tags(topic.category) if name in names][: forum.most_tags])
        self._wrote("tags", "post_edited", topic.posts[0])
        return web.json_response({"basic_topic": {"id": topic.id}})

    async def _reset_bump(self, request):
        topic = self._seen_topic(request.match_info["id"])
        if not self.forum.bot.trusted:
            raise forbidden()
        topic.bumped = [post for post in topic.posts if post.shown][-1].created
        return web.Response()

    async def _status(self, request):
        topic, body = self._seen_topic(request.match_info["id"]), await request.json()
        assert body["status"] == "closed"
        if not self.forum.bot.trusted:
            raise forbidden()
        self.forum.set_closed(topic, self.forum.bot, body["enabled"] == "true")
        self._wrote("status", "post_created", topic.posts[-1])
        return web.json_response({"success": "OK"})

    async def _profile(self, request):
        if (user := self.forum.users.get(request.match_info["name"])) is None:
            raise not_found()
        groups = [{"id": 41, "name": name} for name in user.groups if self.forum.groups[name]]
        rights = {"admin": user.admin, "moderator": user.moderator, "groups": groups}
        return web.json_response({"user": user.json() | rights})

    async def _group_members(self, request):
        name = request.match_info["name"]
        if not self.forum.groups.get(name):
            raise forbidden() if name in self.forum.groups else not_found()
        return web.json_response({"members": [it.json() for it in self.forum.users.values() if name in it.groups]})

    async def _reactors(self, request):
        is_new = self.forum.solved_year > 2025
        if not self.forum.has_reactions or is_new != (request.match_info["view"] == "users-list"):
            raise not_found()
        post, name = self._seen_post(request.match_info["id"]), request.query["reaction_value"]
        users = [user for user, its in post.reactions.items() if its == name]
        if is_new:
            return web.json_response({"users": [user.json() | {"reaction": name} for user in users]})
        named = [{"username": user.username} for user in users]
        return web.json_response({"reaction_users": [{"id": name, "count": len(users), "users": named}]})

    def _wrote(self, kind, event, post):
        self.writes.append(kind)
        self._announce(event, post)
