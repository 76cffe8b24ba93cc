CREATE TABLE public.palate_alembic_version (
    version_num character varying(32) NOT NULL
);

CREATE TABLE public.palate_events (
    user_id text NOT NULL,
    recipe_id text NOT NULL,
    event text NOT NULL,
    key text NOT NULL,
    opinion smallint NOT NULL,
    weight double precision NOT NULL,
    date timestamp without time zone NOT NULL
);

CREATE TABLE public.palate_feedback (
    user_id text NOT NULL,
    recipe_id text NOT NULL,
    opinion smallint NOT NULL,
    rating double precision,
    date timestamp without time zone NOT NULL
);

CREATE TABLE public.palate_households (
    household_id text NOT NULL,
    revision bigint NOT NULL,
    state json NOT NULL
);

CREATE TABLE public.palate_liked_lists (
    list_id text NOT NULL,
    date timestamp without time zone NOT NULL
);

CREATE TABLE public.palate_members (
    user_id text NOT NULL,
    household_id text NOT NULL,
    name text,
    appetite double precision NOT NULL,
    joined bigint NOT NULL
);

CREATE TABLE public.palate_recipes (
    recipe_id text NOT NULL,
    recipe json,
    retired boolean NOT NULL,
    revision bigint DEFAULT '0'::bigint NOT NULL,
    replaces json,
    absorbed boolean DEFAULT false NOT NULL,
    rival json
);

CREATE TABLE public.palate_state (
    schema_version integer NOT NULL,
    revision bigint NOT NULL,
    identity text
);

CREATE TABLE public.palate_ticks (
    household_id text NOT NULL,
    week_id text NOT NULL,
    item text NOT NULL,
    quantity double precision NOT NULL
);

CREATE TABLE public.palate_users (
    user_id text NOT NULL,
    restrictions json,
    deleted boolean NOT NULL
);

INSERT INTO public.palate_alembic_version VALUES ('3');

INSERT INTO public.palate_feedback VALUES ('zoë', 'chana-masala', 1, 4.5, '2027-01-02 12:00:00');
INSERT INTO public.palate_feedback VALUES ('zoë', 'beef-lasagne', -1, NULL, '2027-01-03 12:00:00');
INSERT INTO public.palate_feedback VALUES ('u404', 'stew', 1, 5, '2027-01-02 12:00:00');

INSERT INTO public.palate_households VALUES ('9gG1N0kkffDQsjYxE4BrDg', 5, '{"preferences": {"meals": ["dinner"], "calories": 2000.0, "people": 3, "pantry": [], "leftovers": null, "weekday_minutes": null, "health": 0.5}, "week": {"week_id": "b9fa70d813886123", "start": "2027-01-11", "seed": 1, "meals": [{"pin": {"day": 1, "meal": "dinner", "recipe": "trinidad-chickpea-and-potato-curry", "servings": 1.5, "side": null, "side_servings": 1.0, "cooked_on": null}, "name": "Trinidad Chickpea and Potato Curry", "portioned_for": [2000.0, 1.0, 0.5, 1.0], "pinned": false, "cooked": false, "hidden": false}, {"pin": {"day": 2, "meal": "dinner", "recipe": "trinidad-chickpea-and-potato-curry", "servings": 1.5, "side": null, "side_servings": 1.0, "cooked_on": 1}, "name": "Trinidad Chickpea and Potato Curry", "portioned_for": [2000.0, 1.0, 0.5, 1.0], "pinned": false, "cooked": false, "hidden": false}, {"pin": {"day": 3, "meal": "dinner", "recipe": "turkish-red-lentil-soup", "servings": 1.5, "side": null, "side_servings": 1.0, "cooked_on": null}, "name": "Turkish Red Lentil Soup", "portioned_for": [2000.0, 1.0, 0.5, 1.0], "pinned": false, "cooked": false, "hidden": false}, {"pin": {"day": 4, "meal": "dinner", "recipe": "barley-and-vegetable-bibimbap", "servings": 1.5, "side": null, "side_servings": 1.0, "cooked_on": null}, "name": "Barley and Vegetable Bibimbap", "portioned_for": [2000.0, 1.0, 0.5, 1.0], "pinned": false, "cooked": false, "hidden": false}, {"pin": {"day": 5, "meal": "dinner", "recipe": "barley-and-vegetable-bibimbap", "servings": 1.5, "side": null, "side_servings": 1.0, "cooked_on": 4}, "name": "Barley and Vegetable Bibimbap", "portioned_for": [2000.0, 1.0, 0.5, 1.0], "pinned": false, "cooked": false, "hidden": false}, {"pin": {"day": 6, "meal": "dinner", "recipe": "dal-makhani", "servings": 1.5, "side": null, "side_servings": 1.0, "cooked_on": null}, "name": "Dal Makhani", "portioned_for": [2000.0, 1.0, 0.5, 1.0], "pinned": false, "cooked": false, "hidden": false}, {"pin": {"day": 7, "meal": "dinner", "recipe": "stew", "servings": 1.5, "side": null, "side_servings": 1.0, "cooked_on": null}, "name": "Chickpea and Spinach Stew", "portioned_for": [2000.0, 1.0, 0.5, 1.0], "pinned": false, "cooked": false, "hidden": false}], "rejected": ["stew", "barley-and-vegetable-bibimbap", "trinidad-chickpea-and-potato-curry", "trinidad-chickpea-and-potato-curry", "turkish-red-lentil-soup", "barley-and-vegetable-bibimbap", "dal-makhani"]}, "previous": {"week_id": "404056c4e90f6132", "start": "2027-01-04", "seed": 0, "meals": [{"pin": {"day": 1, "meal": "dinner", "recipe": "stew", "servings": 1.5, "side": null, "side_servings": 1.0, "cooked_on": null}, "name": "Chickpea and Spinach Stew", "portioned_for": [2000.0, 1.0, 0.5, 1.0], "pinned": false, "cooked": true, "hidden": false}, {"pin": {"day": 2, "meal": "dinner", "recipe": "barley-and-vegetable-bibimbap", "servings": 1.5, "side": null, "side_servings": 1.0, "cooked_on": null}, "name": "Barley and Vegetable Bibimbap", "portioned_for": [2000.0, 1.0, 0.5, 1.0], "pinned": false, "cooked": false, "hidden": false}, {"pin": {"day": 3, "meal": "dinner", "recipe": "trinidad-chickpea-and-potato-curry", "servings": 1.5, "side": null, "side_servings": 1.0, "cooked_on": null}, "name": "Trinidad Chickpea and Potato Curry", "portioned_for": [2000.0, 1.0, 0.5, 1.0], "pinned": false, "cooked": false, "hidden": false}, {"pin": {"day": 4, "meal": "dinner", "recipe": "trinidad-chickpea-and-potato-curry", "servings": 1.5, "side": null, "side_servings": 1.0, "cooked_on": 3}, "name": "Trinidad Chickpea and Potato Curry", "portioned_for": [2000.0, 1.0, 0.5, 1.0], "pinned": false, "cooked": false, "hidden": false}, {"pin": {"day": 5, "meal": "dinner", "recipe": "turkish-red-lentil-soup", "servings": 1.5, "side": null, "side_servings": 1.0, "cooked_on": null}, "name": "Turkish Red Lentil Soup", "portioned_for": [2000.0, 1.0, 0.5, 1.0], "pinned": false, "cooked": false, "hidden": false}, {"pin": {"day": 6, "meal": "dinner", "recipe": "barley-and-vegetable-bibimbap", "servings": 1.5, "side": null, "side_servings": 1.0, "cooked_on": null}, "name": "Barley and Vegetable Bibimbap", "portioned_for": [2000.0, 1.0, 0.5, 1.0], "pinned": false, "cooked": false, "hidden": false}, {"pin": {"day": 7, "meal": "dinner", "recipe": "dal-makhani", "servings": 1.5, "side": null, "side_servings": 1.0, "cooked_on": null}, "name": "Dal Makhani", "portioned_for": [2000.0, 1.0, 0.5, 1.0], "pinned": false, "cooked": false, "hidden": false}], "rejected": []}, "history": [{"date": "2027-01-04", "recipe_id": "stew", "name": "Chickpea and Spinach Stew", "cooked": true, "week_id": "404056c4e90f6132"}, {"date": "2027-01-05", "recipe_id": "barley-and-vegetable-bibimbap", "name": "Barley and Vegetable Bibimbap", "cooked": false, "week_id": "404056c4e90f6132"}, {"date": "2027-01-06", "recipe_id": "trinidad-chickpea-and-potato-curry", "name": "Trinidad Chickpea and Potato Curry", "cooked": false, "week_id": "404056c4e90f6132"}, {"date": "2027-01-07", "recipe_id": "trinidad-chickpea-and-potato-curry", "name": "Trinidad Chickpea and Potato Curry", "cooked": false, "week_id": "404056c4e90f6132"}, {"date": "2027-01-08", "recipe_id": "turkish-red-lentil-soup", "name": "Turkish Red Lentil Soup", "cooked": false, "week_id": "404056c4e90f6132"}, {"date": "2027-01-09", "recipe_id": "barley-and-vegetable-bibimbap", "name": "Barley and Vegetable Bibimbap", "cooked": false, "week_id": "404056c4e90f6132"}, {"date": "2027-01-10", "recipe_id": "dal-makhani", "name": "Dal Makhani", "cooked": false, "week_id": "404056c4e90f6132"}], "changes": []}');

INSERT INTO public.palate_members VALUES ('zoë', '9gG1N0kkffDQsjYxE4BrDg', 'Zoë', 1, 0);
INSERT INTO public.palate_members VALUES ('mia', '9gG1N0kkffDQsjYxE4BrDg', 'Mia', 0.5, 1);

INSERT INTO public.palate_recipes VALUES ('stew', '{"recipe_id": "stew", "name": "Chickpea and Spinach Stew", "ingredients": ["2 cans chickpeas", "200 g spinach", "1 onion", "1 tsp cumin"], "tags": null, "course": null, "cuisine": null, "method": null, "taste": null, "minutes": null, "servings": null, "url": null, "image_url": null, "instructions": null, "calories": 320.0, "protein_g": null, "carbohydrate_g": null, "sugar_g": null, "fat_g": null, "saturated_fat_g": null, "fiber_g": null, "sodium_mg": null, "ingredients_complete": null, "per_serving": null}', false, 0, NULL, false, NULL);
INSERT INTO public.palate_recipes VALUES ('potato-radish-and-dill-salad', NULL, true, 0, NULL, false, NULL);
INSERT INTO public.palate_recipes VALUES ('chana-masala', '{"recipe_id": "chana-masala", "name": "Chana Masala", "ingredients": ["1 tbsp vegetable oil", "1 tsp cumin seeds", "2 onions, chopped", "3 cloves garlic, crushed", "15 g ginger, grated", "1 green chili, chopped", "2 tsp ground coriander", "2 tsp garam masala", "4 tomatoes, chopped", "700 g cooked unsalted chickpeas", "250 ml water", "1/2 tsp salt", "1 tbsp lemon juice", "2 tbsp peanuts"], "tags": ["legumes", "budget", "weeknight", "one-pot"], "course": "main", "cuisine": "indian", "method": "simmered", "taste": "spicy", "minutes": 35.0, "servings": 4.0, "url": null, "image_url": null, "instructions": "Sizzle the cumin in the oil and brown the onions. Add the garlic, ginger, chili, ground spices and tomatoes and cook until thick. Simmer with the chickpeas, water and salt for 15 minutes, crushing a few, and finish with the lemon juice.", "calories": 400.0, "protein_g": 18.1, "carbohydrate_g": 62.4, "sugar_g": 14.8, "fat_g": 8.7, "saturated_fat_g": 0.9, "fiber_g": 16.8, "sodium_mg": 315.0, "ingredients_complete": null, "per_serving": null}', false, 3, '[]', false, '{"name": "Chana Masala", "ingredients": ["1 tbsp vegetable oil", "1 tsp cumin seeds", "2 onions, chopped", "3 cloves garlic, crushed", "15 g ginger, grated", "1 green chili, chopped", "2 tsp ground coriander", "2 tsp garam masala", "4 tomatoes, chopped", "700 g cooked unsalted chickpeas", "250 ml water", "1/2 tsp salt", "1 tbsp lemon juice"], "instructions": "Sizzle the cumin in the oil and brown the onions. Add the garlic, ginger, chili, ground spices and tomatoes and cook until thick. Simmer with the chickpeas, water and salt for 15 minutes, crushing a few, and finish with the lemon juice.", "ingredients_complete": true}');

INSERT INTO public.palate_state VALUES (3, 3, '2d26d9da8742d12325c375e4421e4880');

INSERT INTO public.palate_ticks VALUES ('9gG1N0kkffDQsjYxE4BrDg', 'b9fa70d813886123', 'onion', 240);

INSERT INTO public.palate_users VALUES ('u10', NULL, true);
INSERT INTO public.palate_users VALUES ('zoë', '{"diet": ["vegetarian"], "avoid": ["nuts"]}', false);
INSERT INTO public.palate_users VALUES ('mia', NULL, false);

ALTER TABLE ONLY public.palate_alembic_version
    ADD CONSTRAINT palate_alembic_version_pkc PRIMARY KEY (version_num);

ALTER TABLE ONLY public.palate_events
    ADD CONSTRAINT palate_events_pkey PRIMARY KEY (user_id, recipe_id, event, key);

ALTER TABLE ONLY public.palate_feedback
    ADD CONSTRAINT palate_feedback_pkey PRIMARY KEY (user_id, recipe_id);

ALTER TABLE ONLY public.palate_households
    ADD CONSTRAINT palate_households_pkey PRIMARY KEY (household_id);

ALTER TABLE ONLY public.palate_liked_lists
    ADD CONSTRAINT palate_liked_lists_pkey PRIMARY KEY (list_id);

ALTER TABLE ONLY public.palate_members
    ADD CONSTRAINT palate_members_pkey PRIMARY KEY (user_id);

ALTER TABLE ONLY public.palate_recipes
    ADD CONSTRAINT palate_recipes_pkey PRIMARY KEY (recipe_id);

ALTER TABLE ONLY public.palate_ticks
    ADD CONSTRAINT palate_ticks_pkey PRIMARY KEY (household_id, week_id, item);

ALTER TABLE ONLY public.palate_users
    ADD CONSTRAINT palate_users_pkey PRIMARY KEY (user_id);

CREATE INDEX ix_palate_liked_lists_date ON public.palate_liked_lists USING btree (date);

CREATE INDEX ix_palate_members_household_id ON public.palate_members USING btree (household_id);
