"""The commonest words of some languages. They tell a text's language, and are not searched."""
# ruff: noqa: RUF001

# By the name of the language's stemmer. English comes first, and so wins a tie.
_WORDS = {
    "english": """a about after all also am an and any are as at be been before but by can could
        did do does for from had has have he her here him his how i if in into is it its just me
        my no not of on or our s she should so some such t than that the their them then there
        these they this those to up us was we were what when where which who why will with would
        you your""",
    "german": """aber als am an auch auf aus bei bis das dass dem den der des die dies diese du
        durch ein eine einem einen einer eines er es für hat ich im in ist kann man mein meine mit
        nach nicht oder sich sie sind um und von wann warum was welche wenn wer werden wie wir wird
        wo zu zum zur""",
    "french": """à au aux avec ce ces cette combien comment d dans de des du elle en est et il ils
        j je l la le les ma mes mon n ne nous ou où par pas peut pour pourquoi qu quand que quel
        quelle qui s sa se si son sont sur un une vous votre""",
    "spanish": """a al como cómo con cuál cuándo cuánto de del dónde el en es esta este la las lo
        los más me mi no o para pero por puede puedo que qué se si son su sus un una y""",
    "portuguese": """a ao as com como da das de do dos e é em eu meu minha na não nas no nos o onde
        os ou para pode por qual quando quanto que são se seu sua um uma você""",
    "italian": """a al alla che chi come con cosa da dei del della di dove e è gli i il in l la le
        lo mio nel nella non o per più può quale quando quanto se si sono su un una""",
    "dutch": """aan als bij dat de deze die dit een en het hoe ik in is je kan met mijn naar niet
        of om op te u uw van voor waar wanneer wat welke worden wordt zijn""",
    "swedish": """är att av de den det du ett en för från har hur i inte jag kan med min när och om
        på som till vad var vi vilken""",
    "danish": """af at de den det du en er et for fra har hvad hvor hvordan hvornår i ikke jeg kan
        med min og om på som til vi""",
    "norwegian": """å av de den det du en er et for fra har hva hvor hvordan i ikke jeg kan med min
        når og om på som til vi""",
    "finnish": """ei että ja jos kanssa kuin kuinka kun mikä milloin missä miten mitä mutta myös ne
        oli on ovat se sekä tai tämä voi""",
    "polish": """a aby ale co czy dla do gdzie i ile jak jest kiedy lub może na nie o od oraz po
        przez są się to w z za że""",
    "czech": """a ale co do jak jako je jsou k kde kdy kolik který na nebo o od po pro s se to v z
        za že""",
    "hungarian": "a az csak de egy és ez ha hogy hogyan hol is meg mi mikor mint nem vagy van",
    "romanian": "a care când ce cu cum de din este în la mai nu o pe pentru sau să se și sunt un",
    "turkish": "ama bir bu çok da daha de gibi için ile kaç mı mi nasıl ne nedir olarak ve veya",
    "indonesian": """adalah akan apa atau bagaimana berapa dalam dan dapat dari dengan di ini itu ke
        pada saya tidak untuk yang""",
    "russian": """а без был бы в вы где для до его если же за и из или к как какой когда ли мне мой
        можно мы на не но о он от по при с сколько так то у что это я""",
    "greek": "από για δεν είναι η θα και με να ο οι που πώς σε στο στην τα την της τι το του των",
    "arabic": "أن أو إلى التي الذي على عن في كم كيف لا ما مع من هذا هذه هل هو هي و",
    "hindi": "और एक कब का कि की के कैसे को क्या ने नहीं पर में यह लिए से है हैं",
}
COMMON_WORDS = {name: frozenset(words.casefold().split()) for name, words in _WORDS.items()}
