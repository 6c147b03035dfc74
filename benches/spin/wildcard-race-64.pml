chan c_0=[2] of {short}; chan c_1=[2] of {short}; chan c_2=[2] of {short}; chan c_3=[2] of {short}; chan c_4=[2] of {short}; chan c_5=[2] of {short}; chan c_6=[2] of {short}; chan c_7=[2] of {short}; chan c_8=[2] of {short}; chan c_9=[2] of {short}; chan c_10=[2] of {short}; chan c_11=[2] of {short}; chan c_12=[2] of {short}; chan c_13=[2] of {short}; chan c_14=[2] of {short}; chan c_15=[2] of {short}; chan c_16=[2] of {short}; chan c_17=[2] of {short}; chan c_18=[2] of {short}; chan c_19=[2] of {short}; chan c_20=[2] of {short}; chan c_21=[2] of {short}; chan c_22=[2] of {short}; chan c_23=[2] of {short}; chan c_24=[2] of {short}; chan c_25=[2] of {short}; chan c_26=[2] of {short}; chan c_27=[2] of {short}; chan c_28=[2] of {short}; chan c_29=[2] of {short}; chan c_30=[2] of {short}; chan c_31=[2] of {short}; chan c_32=[2] of {short}; chan c_33=[2] of {short}; chan c_34=[2] of {short}; chan c_35=[2] of {short}; chan c_36=[2] of {short}; chan c_37=[2] of {short}; chan c_38=[2] of {short}; chan c_39=[2] of {short}; chan c_40=[2] of {short}; chan c_41=[2] of {short}; chan c_42=[2] of {short}; chan c_43=[2] of {short}; chan c_44=[2] of {short}; chan c_45=[2] of {short}; chan c_46=[2] of {short}; chan c_47=[2] of {short}; chan c_48=[2] of {short}; chan c_49=[2] of {short}; chan c_50=[2] of {short}; chan c_51=[2] of {short}; chan c_52=[2] of {short}; chan c_53=[2] of {short}; chan c_54=[2] of {short}; chan c_55=[2] of {short}; chan c_56=[2] of {short}; chan c_57=[2] of {short}; chan c_58=[2] of {short}; chan c_59=[2] of {short}; chan c_60=[2] of {short}; chan c_61=[2] of {short}; chan c_62=[2] of {short};
proctype W(chan o; short v) { xs o; o!v; o!100+v; end: false }
proctype Root() { short v,m; byte n,r; xr c_0; xr c_1; xr c_2; xr c_3; xr c_4; xr c_5; xr c_6; xr c_7; xr c_8; xr c_9; xr c_10; xr c_11; xr c_12; xr c_13; xr c_14; xr c_15; xr c_16; xr c_17; xr c_18; xr c_19; xr c_20; xr c_21; xr c_22; xr c_23; xr c_24; xr c_25; xr c_26; xr c_27; xr c_28; xr c_29; xr c_30; xr c_31; xr c_32; xr c_33; xr c_34; xr c_35; xr c_36; xr c_37; xr c_38; xr c_39; xr c_40; xr c_41; xr c_42; xr c_43; xr c_44; xr c_45; xr c_46; xr c_47; xr c_48; xr c_49; xr c_50; xr c_51; xr c_52; xr c_53; xr c_54; xr c_55; xr c_56; xr c_57; xr c_58; xr c_59; xr c_60; xr c_61; xr c_62; 
 do
 :: d_step { n<63 && nempty(c_0); c_0?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_1); c_1?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_2); c_2?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_3); c_3?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_4); c_4?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_5); c_5?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_6); c_6?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_7); c_7?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_8); c_8?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_9); c_9?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_10); c_10?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_11); c_11?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_12); c_12?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_13); c_13?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_14); c_14?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_15); c_15?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_16); c_16?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_17); c_17?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_18); c_18?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_19); c_19?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_20); c_20?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_21); c_21?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_22); c_22?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_23); c_23?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_24); c_24?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_25); c_25?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_26); c_26?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_27); c_27?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_28); c_28?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_29); c_29?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_30); c_30?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_31); c_31?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_32); c_32?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_33); c_33?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_34); c_34?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_35); c_35?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_36); c_36?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_37); c_37?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_38); c_38?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_39); c_39?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_40); c_40?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_41); c_41?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_42); c_42?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_43); c_43?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_44); c_44?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_45); c_45?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_46); c_46?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_47); c_47?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_48); c_48?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_49); c_49?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_50); c_50?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_51); c_51?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_52); c_52?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_53); c_53?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_54); c_54?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_55); c_55?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_56); c_56?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_57); c_57?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_58); c_58?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_59); c_59?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_60); c_60?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_61); c_61?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<63 && nempty(c_62); c_62?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n==63 -> assert(m==100*r+63); r++; n=0; m=100*r }
 :: r==2 -> break
 od; end: false }
init { skip; atomic {
  run Root();
  run W(c_0,1);
  run W(c_1,2);
  run W(c_2,3);
  run W(c_3,4);
  run W(c_4,5);
  run W(c_5,6);
  run W(c_6,7);
  run W(c_7,8);
  run W(c_8,9);
  run W(c_9,10);
  run W(c_10,11);
  run W(c_11,12);
  run W(c_12,13);
  run W(c_13,14);
  run W(c_14,15);
  run W(c_15,16);
  run W(c_16,17);
  run W(c_17,18);
  run W(c_18,19);
  run W(c_19,20);
  run W(c_20,21);
  run W(c_21,22);
  run W(c_22,23);
  run W(c_23,24);
  run W(c_24,25);
  run W(c_25,26);
  run W(c_26,27);
  run W(c_27,28);
  run W(c_28,29);
  run W(c_29,30);
  run W(c_30,31);
  run W(c_31,32);
  run W(c_32,33);
  run W(c_33,34);
  run W(c_34,35);
  run W(c_35,36);
  run W(c_36,37);
  run W(c_37,38);
  run W(c_38,39);
  run W(c_39,40);
  run W(c_40,41);
  run W(c_41,42);
  run W(c_42,43);
  run W(c_43,44);
  run W(c_44,45);
  run W(c_45,46);
  run W(c_46,47);
  run W(c_47,48);
  run W(c_48,49);
  run W(c_49,50);
  run W(c_50,51);
  run W(c_51,52);
  run W(c_52,53);
  run W(c_53,54);
  run W(c_54,55);
  run W(c_55,56);
  run W(c_56,57);
  run W(c_57,58);
  run W(c_58,59);
  run W(c_59,60);
  run W(c_60,61);
  run W(c_61,62);
  run W(c_62,63)
} }
